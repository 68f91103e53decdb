"""Who makes a request that the guard has let through."""

from typing import Annotated

from fastapi import Depends, Request

from index.viewer import Viewer


def viewer_of(request: Request) -> Viewer:
    """Return the viewer that the guard found. It is never the operator."""
    viewer: Viewer = request.state.viewer
    return viewer


def asker_of(request: Request) -> str:
    """Return whose rate limit a question counts towards: the person's, or else the address's."""
    return viewer_of(request).user or (request.client.host if request.client else "")


Caller = Annotated[Viewer, Depends(viewer_of)]
