"""Finds, starts and stops the server, without importing the web framework."""

import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from filelock import FileLock, Timeout

from dreamhooks._core.bug_log import bug_log_path
from dreamhooks._core.detach import start_detached
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import make_private_dir
from dreamhooks._core.project import Project
from dreamhooks._models.connection import without_project_variables
from dreamhooks._ui.keys import CODE, HOST, Launch, lock_path, saved_launch

_PATIENCE_SECONDS = 30


def ensure_server(project: Project, port: int, idle_minutes: float) -> Launch:
    """The running server, started if need be, which knows this checkout from now on."""
    launch = _running()
    if launch and (launch.code != CODE or port not in (0, launch.port)):
        stop_server()
    elif launch and _introduce(launch, project):
        return launch
    make_private_dir(os.path.dirname(lock_path()))
    listen(port).close()  # nobody would see the detached server say that the port is taken
    arguments = ["ui", "--serve", f"--port={port}", f"--idle-minutes={idle_minutes}"]
    # It serves every project, so it must not keep this one's gateway.
    start_detached(
        project.root,
        arguments,
        environment=without_project_variables(os.environ.get("CLAUDE_PROJECT_DIR") or project.root),
    )
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up:
        if (launch := _running()) and _introduce(launch, project):
            return launch
        time.sleep(0.05)
    raise DreamhooksError(
        "The dashboard did not start.", f"See {bug_log_path()}, or run `dreamhooks doctor`."
    )


def stop_server() -> bool:
    """Stops the server, and returns whether one was running."""
    if not (launch := _running()):
        return False
    if _post(launch, "stop") == HTTPStatus.CONFLICT:
        raise DreamhooksError("The dashboard is running a task.", "Try again when it has finished.")
    if _is_locked(_PATIENCE_SECONDS) and saved_launch() == launch:
        raise DreamhooksError("The dashboard does not answer.", "End the process `dreamhooks ui --serve`.")
    return True


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise DreamhooksError(
            f"The dashboard cannot listen on {HOST}:{port}: {os.strerror(error.errno or 0)}.",
            "Choose another with --port.",
        ) from error


def open_browser(address: str) -> bool:
    """Opens a browser, and returns whether it could.

    That gets a process of its own, because a browser may print, or stay in the foreground.
    """
    has_screen = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if not (has_screen or os.environ.get("BROWSER")):
        return False
    opener = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", opener, address],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    try:
        return child.wait(2) == 0
    except subprocess.TimeoutExpired:
        return True


def _running() -> Launch | None:
    """A killed server leaves its file behind, but not its lock."""
    launch = saved_launch()
    return launch if launch and _is_locked(0) else None


def _is_locked(patience: float) -> bool:
    try:
        with FileLock(lock_path(), mode=0o600).acquire(timeout=patience):
            return False
    except Timeout:
        return True


def _introduce(launch: Launch, project: Project) -> bool:
    return _post(launch, "projects", os.fsencode(project.root)) == HTTPStatus.NO_CONTENT


def _post(launch: Launch, path: str, body: bytes = b"") -> int | None:
    headers = {"Origin": launch.origin, "Cookie": f"{launch.cookie}={launch.token}"}
    try:
        with closing(HTTPConnection(HOST, launch.port, timeout=10)) as connection:
            connection.request("POST", f"{launch.mount}/{path}", body, headers)
            return connection.getresponse().status
    except (OSError, HTTPException):
        return None
