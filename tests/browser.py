"""Headless Chromium, for the tests of the server's page and of the report."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PHONE = {"width": 375, "height": 667}
LAPTOP = {"width": 1366, "height": 768}

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_TIMEOUT_MS = 60_000


@contextmanager
def chromium():
    """A browser that can look up no host. Starting one is slow, so share it within a module."""
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the path")
    expect.set_options(timeout=_TIMEOUT_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_OFFLINE) as browser,
    ):
        yield browser


@contextmanager
def tab(browser, viewport=LAPTOP):
    """A page that may use the clipboard. An uncaught error in its scripts fails the test."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport=viewport, permissions=permissions) as context:
        context.set_default_timeout(_TIMEOUT_MS)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def saved(page, button):
    """Click a button, and return the name and the bytes of the file that it saves."""
    with page.expect_download() as started:
        button.click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")
