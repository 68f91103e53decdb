"""Signing in and out on the page: with Slack, a personal token or the shared one."""

from typing import Annotated, Any
from urllib.parse import quote

import anyio
from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import RedirectResponse
from tzlocal import get_localzone_name

from agent.tools.tool import ToolContext
from index.text.language import Language
from sunbae.bot.words import tool_label
from sunbae.identity.accounts import AccountRefused
from sunbae.identity.callers import Callers, NotAuthenticated
from sunbae.identity.sign_in import CALLBACK_PATH, SignInFailed, SlackSignIn
from sunbae.learning.curators import find_curator
from sunbae.services import Services
from sunbae.web.cookies import BROWSER, SESSION, browser_secret, set_cookie
from sunbae.web.guard import SESSION_PATH, identify
from sunbae.web.presenting import Presenter

_START_PATH = "/auth/slack"


def session_router(
    services: Services, callers: Callers, has_sign_in: bool, has_bot: bool
) -> APIRouter:
    """Return the routes that tell, open and close a browser's session. They need no token."""
    router, url = APIRouter(include_in_schema=False), services.config.settings.serve.url

    @router.get(SESSION_PATH)
    def describe(request: Request, response: Response) -> dict[str, Any]:
        """Who the browser is, and how it can sign in."""
        set_cookie(request, response, BROWSER, browser_secret(request), url)
        ways = {"slack": f"{url}{_START_PATH}" if has_sign_in else None, "open": callers.is_open}
        secret = request.cookies.get(SESSION)
        try:
            viewer = identify(request, callers)
        except (NotAuthenticated, AccountRefused) as refusal:
            why = "account" if isinstance(refusal, AccountRefused) else "ended" if secret else None
            return ways | {"allowed": False, "why": why}
        view, bot = services.view(viewer), services.config.settings.bot
        tools = services.agent.tools(ToolContext(view))
        return ways | {
            "allowed": True,
            "signed_in": bool(secret),
            "user": viewer.user,
            "name": viewer.user and Presenter(services, viewer).name_of(viewer.user),
            "is_curator": find_curator(services, viewer.user) is not None,
            "can_hand_off": bool(viewer.user and has_bot and bot.handoffs_per_day),
            "ask_in": bot.ask_in,
            "tools": {name: {code: tool_label(name, code) for code in Language} for name in tools},
            "timezone": str(services.config.settings.timezone or get_localzone_name()),
        }

    @router.post(SESSION_PATH, status_code=204)
    def open_with_token(
        request: Request, response: Response, token: Annotated[str, Body(embed=True)]
    ) -> None:
        secret = callers.open_session(token.strip())
        _close_session(request, callers)
        set_cookie(request, response, SESSION, secret, url)

    @router.delete(SESSION_PATH, status_code=204)
    def sign_out(request: Request, response: Response) -> None:
        _close_session(request, callers)
        response.delete_cookie(SESSION)

    if has_sign_in:
        _add_slack_routes(router, SlackSignIn(services.config, callers.accounts), callers, url)
    return router


def _add_slack_routes(
    router: APIRouter, sign_in: SlackSignIn, callers: Callers, url: str | None
) -> None:
    def back_with(failure: SignInFailed) -> Response:
        return RedirectResponse(f"{url}/#sign-in?failed={failure.why}", 303)

    @router.get(_START_PATH)
    async def start(request: Request, place: Annotated[str, Query(max_length=2000)] = "") -> Any:
        browser = browser_secret(request)
        try:
            response = RedirectResponse(await sign_in.start(browser, place), 303)
        except SignInFailed as failure:
            return back_with(failure)
        set_cookie(request, response, BROWSER, browser, url)
        return response

    @router.get(CALLBACK_PATH)
    async def finish(request: Request, state: str = "", code: str = "") -> Any:
        try:
            user, place = await sign_in.finish(request.cookies.get(BROWSER, ""), state, code)
        except SignInFailed as failure:
            return back_with(failure)
        await anyio.to_thread.run_sync(_close_session, request, callers)
        secret = await anyio.to_thread.run_sync(callers.credentials.open_session, user)
        # The place only ever follows a "#", so it cannot lead to another site.
        response = RedirectResponse(f"{url}/#{quote(place, safe='/?&=%+')}", 303)
        set_cookie(request, response, SESSION, secret, url)
        return response


def _close_session(request: Request, callers: Callers) -> None:
    if secret := request.cookies.get(SESSION):
        callers.credentials.close_session(secret)
