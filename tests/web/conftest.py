import os
import threading
from dataclasses import dataclass

import httpx2
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from lakatos.web.app import ASSETS
from lakatos.web.server import Server

PATIENCE_MS = 60_000  # only a failing test waits that long
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@dataclass
class Site:
    url: str
    token: str
    http: httpx2.Client


@pytest.fixture
def built():
    if not ASSETS.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the pages are not built: install Node.js, then Lakatos")


@pytest.fixture
def site(built, workspace, simulator):
    server, before = Server(workspace, 0), set(psutil.Process().children())
    thread = threading.Thread(target=server.run)
    thread.start()
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx2.Client(base_url=server.origin, headers=headers, timeout=90, trust_env=False) as http:
        yield Site(server.origin, server.token, http)
    server.stop()
    thread.join()
    for child in set(psutil.Process().children()) - before:
        try:
            if "lakatos.workspace.background_process" in child.cmdline():
                child.kill()
        except psutil.Error:
            continue


@pytest.fixture
def browser(program):
    # Not shared between tests: Playwright keeps an event loop running in this thread.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=_OFFLINE)


@pytest.fixture
def tab(site, browser):
    """Signed in. An uncaught error, or a breach of the content security policy, fails the test."""
    page, errors = browser.new_page(base_url=site.url), []
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda said: errors.append(said.text) if said.type == "error" else None)
    page.goto(f"/api?token={site.token}")
    yield page
    assert [error for error in errors if "the server responded with a status of 4" not in error] == []
