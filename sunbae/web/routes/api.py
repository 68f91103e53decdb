"""Assembling the web application from the guard, the page and the routers."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from index.viewer import Viewer
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services
from sunbae.web.guard import GuardMiddleware, RequestPolicy
from sunbae.web.routes.ask import ask_router
from sunbae.web.routes.errors import add_error_handlers
from sunbae.web.routes.search import search_router
from sunbae.web.routes.status import status_router

_STATIC = Path(__file__).parents[1] / "static"


def build_api(
    services: Services,
    queue: QuestionQueue,
    policy: RequestPolicy,
    is_connected: Callable[[], bool] | None,
) -> FastAPI:
    """Return the web application. `is_connected` is the Slack bot's state, or None without one."""
    # FastAPI's own documentation pages load scripts from a CDN, so they are turned off.
    api = FastAPI(title="Sunbae", version=version("sunbae"), docs_url=None, redoc_url=None)
    api.add_middleware(GuardMiddleware, policy=policy)
    add_error_handlers(api)
    api.mount("/static", StaticFiles(directory=_STATIC))

    @api.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    catalog, config = services.index.catalog, services.config
    api.include_router(ask_router(services, queue))
    api.include_router(search_router(services.view(Viewer()), catalog, config))
    api.include_router(status_router(catalog, config, is_connected))
    return api
