"""The system's Chromium, able to reach nothing but loopback."""

import os
import shutil
import tempfile
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# Read on import: the sandbox removes the variable from the environment.
BINARY = os.environ.get("TEST_BROWSER") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), ""
)
MISSING = "Needs Chromium: install it, or name a binary in TEST_BROWSER."
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-proxy-server",
)


@contextmanager
def chromium():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, sync_playwright() as playwright:
        environment = {"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        with playwright.chromium.launch(executable_path=BINARY, args=_FLAGS, env=environment) as browser:
            yield browser


def go(page, keys):
    """Presses the keys, and waits for the page that they lead to."""
    with page.expect_navigation():
        for key in keys.split():
            page.keyboard.press(key)


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name).click()
