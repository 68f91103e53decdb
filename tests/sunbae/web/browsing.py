"""Chromium on the served page, and the steps that the page's tests share."""

import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

PHONE = {"width": 360, "height": 700}
# The headless shell comes first, since it opens a page with far less work.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")


@contextmanager
def chromium():
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def visit(browser, company, token=None, place="", **options):
    """A page in a new browser, on which nothing may fail, spill over, or come from elsewhere."""
    with browser.new_context(**{"viewport": PHONE} | options) as context:
        faults, known = [], (company.url, company.slack.url)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("request", lambda r: r.url.startswith(known) or faults.append(r.url))
        context.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        if token:
            context.request.post(f"{company.url}/auth/session", data={"token": token})
        page = context.new_page()
        page.goto(f"{company.url}/#{place}")
        yield page
        assert not faults
        assert_fits(page)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def assert_accessible(page):
    """Wait until nothing loads, and allow no finding of axe-core."""
    expect(page.locator(".loading")).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    assert [(rule["id"], rule["nodes"][0]["html"]) for rule in found] == []
    assert_fits(page)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def send(page, question):
    """Type a question and press Enter, and return its turn."""
    page.locator(".composer textarea").fill(question)
    turn = page.locator(".turn").nth(page.locator(".turn").count())
    page.keyboard.press("Enter")
    return turn


def ask(page, question):
    """Ask, and return the turn once it has its answer."""
    turn = send(page, question)
    expect(turn.locator(".answer")).to_be_visible()
    return turn
