"""Errors as HTTP statuses, each with one sentence."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from index.errors import SunbaeError, UsageError
from sunbae.web.guard import REFUSALS

TOO_MANY = "There are too many questions; ask again in a minute."

log = logging.getLogger(__name__)


def describe_error(error: Exception) -> tuple[int, str]:
    """Return an error's HTTP status and message. An unexpected error is not revealed."""
    if isinstance(error, SunbaeError):
        return (400 if isinstance(error, UsageError) else 503), str(error)
    log.debug("The cause:", exc_info=error)
    log.error("A request failed (%s); run `sunbae --verbose serve` for more.", type(error).__name__)
    return 500, "Sunbae failed; its log says more."


def add_error_handlers(api: FastAPI) -> None:
    """Make our own errors and invalid requests respond with a one-sentence `detail`."""

    @api.exception_handler(SunbaeError)
    def on_sunbae_error(request: Request, error: SunbaeError) -> JSONResponse:
        status, detail = describe_error(error)
        return JSONResponse({"detail": detail}, status)

    def on_refused_caller(request: Request, error: Exception) -> JSONResponse:
        status, detail = REFUSALS[type(error)]
        return JSONResponse({"detail": detail}, status)

    for refusal in REFUSALS:
        api.add_exception_handler(refusal, on_refused_caller)

    @api.exception_handler(RequestValidationError)
    def on_invalid_request(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))} is wrong: {first['msg']}."
        return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)
