"""Assembling the web application from the guard, the page and the routers."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

import anyio
from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from starlette.routing import Route

from sunbae.identity.accounts import Accounts
from sunbae.identity.callers import Callers
from sunbae.identity.credentials import CredentialStore
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services
from sunbae.web.background import BackgroundJobs
from sunbae.web.guard import MCP_PATH, GuardMiddleware, RequestPolicy
from sunbae.web.routes.ask import ask_router
from sunbae.web.routes.conversations import conversations_router
from sunbae.web.routes.curation import curation_router
from sunbae.web.routes.errors import add_error_handlers
from sunbae.web.routes.handoffs import handoffs_router
from sunbae.web.routes.mcp import mcp_transport
from sunbae.web.routes.search import search_router
from sunbae.web.routes.session import session_router
from sunbae.web.routes.sources import sources_router
from sunbae.web.routes.status import status_router

_STATIC = Path(__file__).parents[1] / "static"
# How long a sync that a curator started gets to stop at shutdown.
_SYNC_GRACE_SECONDS = 10


def build_api(
    services: Services,
    queue: QuestionQueue,
    policy: RequestPolicy,
    is_connected: Callable[[], bool] | None,
    sync_source: Callable[[str], bool],
) -> FastAPI:
    """Return the web application.

    `is_connected` is the Slack bot's state, or None without one. `sync_source` syncs a source by
    its name, and returns whether that succeeded.
    """
    catalog, config = services.index.catalog, services.config
    credentials, mcp = CredentialStore(config.home), mcp_transport(services, queue)
    callers = Callers(credentials, Accounts(catalog, config), policy.token, policy.is_open)
    syncs: BackgroundJobs[bool] = BackgroundJobs()

    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        with closing(credentials):
            async with mcp.run():
                yield
        await anyio.to_thread.run_sync(syncs.wait_for_all, _SYNC_GRACE_SECONDS)

    # FastAPI's own documentation pages load scripts from a CDN, so they are turned off.
    api = FastAPI(
        title="Sunbae", version=version("sunbae"), docs_url=None, redoc_url=None, lifespan=lifespan
    )
    api.state.services = services
    api.add_middleware(GuardMiddleware, policy=policy, callers=callers)
    add_error_handlers(api)
    api.mount("/static", StaticFiles(directory=_STATIC))

    @api.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    has_bot = is_connected is not None
    api.router.routes.append(Route(MCP_PATH, StreamableHTTPASGIApp(mcp)))
    api.include_router(session_router(services, callers, policy.has_sign_in, has_bot))
    api.include_router(ask_router(services, queue))
    api.include_router(search_router(services))
    api.include_router(status_router(services, is_connected))
    # These serve only the page, and change with it.
    own = APIRouter(prefix="/api/page", include_in_schema=False)
    own.include_router(conversations_router(services))
    own.include_router(curation_router(services), prefix="/curation")
    own.include_router(sources_router(services, syncs, sync_source), prefix="/curation")
    if has_bot:
        own.include_router(handoffs_router(services))
    api.include_router(own)
    return api
