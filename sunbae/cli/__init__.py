"""The command line. Commands import what they need when they run, so that it starts quickly."""

import logging
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from index.embedding.model_cache import turn_off_telemetry
from index.errors import SunbaeError, UsageError
from sunbae.cli import (
    asking,
    curating,
    inspecting,
    learning,
    operating,
    reviewing,
    searching,
    setup,
    syncing,
    tokens,
)
from sunbae.cli.options import HomeOption
from sunbae.cli.terminal import note

_PACKAGES = ("agent", "index", "ingest", "scheduler", "sunbae")

log = logging.getLogger(__name__)


def _root(
    context: typer.Context,
    home: HomeOption = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log details and tracebacks.")] = False,
) -> None:
    """Answers from your company's Notion, Slack and code, with a link for every claim."""
    context.obj = home
    # Enable only our own loggers: the libraries' debug logs hold requests, and therefore tokens.
    logging.getLogger().addHandler(logging.NullHandler())
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(logging.DEBUG if verbose else logging.INFO)
        logging.getLogger(package).handlers = [_StderrHandler()]


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))


def build() -> typer.Typer:
    """Return the Typer application, with the commands in the order that `--help` lists them."""
    cli = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    cli.callback()(_root)
    commands = (
        *(setup.init, syncing.add, syncing.sync, syncing.schedule),
        *(
            searching.search,
            asking.ask,
            asking.chat,
            reviewing.trace,
            reviewing.eval,
            reviewing.feedback,
        ),
        *(inspecting.inspect, inspecting.dump, operating.serve, operating.mcp, operating.doctor),
        *(operating.backup, operating.restore, operating.remove, operating.forget),
        *(operating.lift, learning.rehearse, learning.digest),
    )
    for command in commands:
        cli.command()(command)
    for group in (curating.curate, curating.faq, curating.handoff, tokens.token):
        cli.add_typer(group)
    return cli


def run(*command: str) -> None:
    """Run `main`, and then end the process without Python's clean-up.

    Freeing the models one object at a time would take a second.
    """
    try:
        main(*command)
    except SystemExit as ended:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(int(ended.code or 0))


def main(*command: str) -> None:
    """Run the command line, or one command of it, and exit with its status."""
    turn_off_telemetry()
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        # Under cron or systemd the locale may be ASCII, which cannot hold Korean.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build()([*command, *sys.argv[1:]], prog_name="sunbae")
    except SunbaeError as error:
        log.debug("The cause:", exc_info=True)
        note(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        log.debug("The cause:", exc_info=True)
        file = os.fspath(error.filename or "A file")
        note(
            f"{file} cannot be used ({error.strerror}); check its permissions and the disk's space."
        )
        sys.exit(1)
