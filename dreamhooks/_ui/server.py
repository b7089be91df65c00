"""The server's life: one for each user, until it is idle."""

import os
import threading
import time

from filelock import FileLock, Timeout
from waitress.server import create_server

from dreamhooks._core.files import remove_file
from dreamhooks._ui.app import create_app
from dreamhooks._ui.keys import Launch, launch_path, lock_path
from dreamhooks._ui.launching import listen
from dreamhooks._ui.state import Dashboard

_MAX_REQUEST_BYTES = 1_000_000
_LOOK_SECONDS = 0.25


def serve(port: int, idle_minutes: float) -> None:
    try:
        with FileLock(lock_path(), mode=0o600).acquire(timeout=2):
            _serve(port, idle_minutes * 60)
            os._exit(0)  # frees the port together with the lock, which the next server waits for
    except Timeout:
        return  # another was started at the same moment


def _serve(port: int, idle_seconds: float) -> None:
    remove_file(launch_path())
    listener = listen(port)
    dashboard = Dashboard(Launch.new(listener.getsockname()[1]))
    server = create_server(
        create_app(dashboard),
        sockets=[listener],
        url_prefix=dashboard.launch.mount,
        ident="dreamhooks",
        max_request_body_size=_MAX_REQUEST_BYTES,
    )
    threading.Thread(target=server.run, daemon=True).start()
    dashboard.last_used = time.monotonic()
    dashboard.launch.save()
    try:
        while not dashboard.stopping.wait(_LOOK_SECONDS):
            # Without its file, which `reset` erases with the rest, no command could find or stop it.
            if dashboard.is_idle(idle_seconds if os.path.exists(launch_path()) else 0):
                break
    finally:
        remove_file(launch_path())
