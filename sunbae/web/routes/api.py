"""Assembling the web application from the guard, the page and the routers."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from starlette.routing import Route

from sunbae.identity.accounts import Accounts
from sunbae.identity.callers import Callers
from sunbae.identity.credentials import CredentialStore
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services
from sunbae.web.guard import MCP_PATH, GuardMiddleware, RequestPolicy
from sunbae.web.routes.ask import ask_router
from sunbae.web.routes.conversations import conversations_router
from sunbae.web.routes.errors import add_error_handlers
from sunbae.web.routes.mcp import mcp_transport
from sunbae.web.routes.search import search_router
from sunbae.web.routes.session import session_router
from sunbae.web.routes.status import status_router

_STATIC = Path(__file__).parents[1] / "static"


def build_api(
    services: Services,
    queue: QuestionQueue,
    policy: RequestPolicy,
    is_connected: Callable[[], bool] | None,
) -> FastAPI:
    """Return the web application. `is_connected` is the Slack bot's state, or None without one."""
    catalog, config = services.index.catalog, services.config
    credentials, mcp = CredentialStore(config.home), mcp_transport(services, queue)
    callers = Callers(credentials, Accounts(catalog, config), policy.token, policy.is_open)

    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        with closing(credentials):
            async with mcp.run():
                yield

    # FastAPI's own documentation pages load scripts from a CDN, so they are turned off.
    api = FastAPI(
        title="Sunbae", version=version("sunbae"), docs_url=None, redoc_url=None, lifespan=lifespan
    )
    api.add_middleware(GuardMiddleware, policy=policy, callers=callers)
    add_error_handlers(api)
    api.mount("/static", StaticFiles(directory=_STATIC))

    @api.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    api.router.routes.append(Route(MCP_PATH, StreamableHTTPASGIApp(mcp)))
    api.include_router(session_router(services, callers, policy.has_sign_in))
    api.include_router(ask_router(services, queue))
    api.include_router(search_router(services))
    api.include_router(status_router(services, is_connected))
    # These serve only the page, and change with it.
    api.include_router(conversations_router(services), prefix="/api/page", include_in_schema=False)
    return api
