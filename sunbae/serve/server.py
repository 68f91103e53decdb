"""The one process that a company runs: the schedule, the Slack bot, the web page and the API."""

import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread

import uvicorn

from index.errors import SunbaeError
from index.search.searcher import Searcher
from ingest.slack.settings import APP_TOKEN
from ingest.sync.report import SyncReport
from sunbae.bot.listening import running_bot
from sunbae.identity.sign_in import has_sign_in
from sunbae.questions.queue import QuestionQueue
from sunbae.serve.scheduled_sync import ScheduledSync
from sunbae.services import Services
from sunbae.web.guard import RequestPolicy
from sunbae.web.routes.api import build_api

# How long open HTTP requests get to finish at shutdown.
_GRACE_SECONDS = 3
# How often to look for the first verified answer or pin.
_POLL_SECONDS = 1

log = logging.getLogger(__name__)


@contextmanager
def running_servers(
    services: Services,
    host: str,
    port: int,
    stop: Event,
    on_report: Callable[[SyncReport], None] = lambda report: None,
) -> Iterator[tuple[str, QuestionQueue]]:
    """Run the web server and the Slack bot until the block ends.

    Yields the web page's URL and the question queue. The bot runs only if its app token is set.
    """
    config, settings = services.config, services.config.settings.serve
    policy = RequestPolicy.of(host, settings.host_names, config.environ, has_sign_in(config))
    queue = QuestionQueue(settings.workers, settings.questions_per_minute)
    # Build the models now, so that a wrong setting fails at start-up, not at the first question.
    services.config.models()
    with ExitStack() as stack:
        listener = stack.enter_context(_open_socket(host, port))
        connection = None
        if APP_TOKEN in services.config.environ:
            connection = stack.enter_context(running_bot(services, queue, stop))
            log.info("Answering in Slack.")
        else:
            log.info("%s is not set, so there is no Slack bot.", APP_TOKEN)
        is_connected = connection.is_connected if connection else None
        syncing = ScheduledSync(services, stop, on_report, queue)
        api = build_api(services, queue, policy, is_connected, syncing.sync)
        server = uvicorn.Server(
            uvicorn.Config(
                api,
                log_config=None,
                access_log=False,
                ws="none",
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield (
                f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}",
                queue,
            )
        finally:
            stop.set()
            server.should_exit = True
            thread.join()


def serve(
    services: Services, host: str, port: int, stop: Event, on_report: Callable[[SyncReport], None]
) -> None:
    """Run the web server, the Slack bot and the schedule until `stop` is set."""
    with running_servers(services, host, port, stop, on_report) as (address, queue):
        log.info("The web page is at %s", address)
        Thread(target=load_models, args=(services.searcher, stop), daemon=True).start()
        ScheduledSync(services, stop, on_report, queue).run()


def load_models(searcher: Searcher, stop: Event) -> None:
    """Load the models ahead of the questions. Return once all are loaded, or `stop` is set.

    The entailment model is large, so it waits for the first verified answer or pin, from any door.
    """
    try:
        searcher.warm_up()
    except SunbaeError as error:
        log.warning("%s", error)
    while not stop.is_set():
        # A question or a sync reports a catalog that cannot be read.
        with suppress(SunbaeError):
            if searcher.matcher.load_if_needed():
                return
        stop.wait(_POLL_SECONDS)


def _open_socket(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SunbaeError(
            f"Sunbae cannot listen on {host}, port {port} ({error.strerror}); choose another "
            "--host or --port."
        ) from None
