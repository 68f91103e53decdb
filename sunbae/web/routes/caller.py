"""Who makes a request that the guard has let through."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from index.viewer import Viewer
from sunbae.learning.curators import Curator, find_curator


def viewer_of(request: Request) -> Viewer:
    """Return the viewer that the guard found. It is never the operator."""
    viewer: Viewer = request.state.viewer
    return viewer


def asker_of(request: Request) -> str:
    """Return whose rate limit a question counts towards: the person's, or else the address's."""
    return viewer_of(request).user or (request.client.host if request.client else "")


def _curator_of(request: Request) -> Curator:
    """Return the calling curator. A caller with the shared token or none is never one."""
    if curator := find_curator(request.app.state.services, viewer_of(request).user):
        return curator
    raise HTTPException(403, "Only a curator may do this; sign in as someone in [bot] curators.")


Caller = Annotated[Viewer, Depends(viewer_of)]
CallingCurator = Annotated[Curator, Depends(_curator_of)]
