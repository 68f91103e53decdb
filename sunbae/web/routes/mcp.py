"""MCP over HTTP. The guard has checked the host, the origin and the token by then."""

from threading import Event

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request

from agent.answer import Answer
from index.errors import SunbaeError
from sunbae.mcp.server import McpCaller, build_server
from sunbae.questions.asking import QueuedQuestion
from sunbae.questions.queue import QuestionQueue, QueueRejected
from sunbae.services import Services
from sunbae.web.routes.caller import asker_of, viewer_of
from sunbae.web.routes.errors import TOO_MANY


def mcp_transport(services: Services, queue: QuestionQueue) -> StreamableHTTPSessionManager:
    """Return the transport for `/mcp`. It keeps no sessions, so every call shows its token."""

    def caller_of(request: Request) -> McpCaller:
        viewer = viewer_of(request)

        def ask(question: str, thread: str | None, stop: Event) -> Answer:
            try:
                queued = QueuedQuestion(services, queue, asker_of(request), thread, stop)
                with queued.turn():
                    return queued.ask(question, viewer=viewer, origin="mcp")
            except QueueRejected:
                raise SunbaeError(TOO_MANY) from None

        return McpCaller(viewer, ask)

    return StreamableHTTPSessionManager(
        build_server(services, caller_of),
        stateless=True,
        json_response=True,
        json_cancel_on_disconnect=True,
    )
