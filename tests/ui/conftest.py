import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from dreamhooks._ui.keys import HOST, Launch
from dreamhooks._ui.launching import stop_server
from tests.support.client import REQUIRED
from tests.support.dashboard import Site
from tests.ui.chromium import BINARY, MISSING, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
def no_server_or_bug_is_left(sandbox):
    yield
    stop_server()
    log = sandbox.state / "errors.log"
    assert not log.exists(), log.read_text()


@pytest.fixture
def site(repo):
    return Site(repo)


@pytest.fixture(scope="module")  # not longer: Playwright keeps an event loop running in this thread
def tab():
    """One for all of a file's tests, because each new one starts processes."""
    if not BINARY:
        (pytest.fail if REQUIRED else pytest.skip)(MISSING)
    with chromium() as browser:
        page, problems = browser.new_page(), []
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield page, problems


@pytest.fixture
def page(tab):
    page, problems = tab
    problems.clear()
    page.context.clear_cookies()
    page.set_viewport_size({"width": 900, "height": 500})
    yield page
    page.goto("about:blank")
    assert problems == []


@pytest.fixture
def show(site, page):
    """Opens a path in the browser. The server is in this process, which is quicker to start than `ui`."""
    server = make_server(HOST, 0, site.app, threaded=True)
    site.launch = site.state.launch = Launch(server.server_port, "/", "the-token")
    page.context.add_cookies([{"name": site.launch.cookie, "value": "the-token", "url": site.launch.origin}])
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield lambda path="", key=site.project.key: page.goto(f"{site.launch.origin}/{key}/{path}")
    server.shutdown()
