"""Starts one of our commands so that it outlives the hook or terminal that asked for it."""

import os
import subprocess
import sys

from dreamhooks.core._errors import DreamhooksError


def start_detached(folder: str, arguments: list[str], keep_open: int | None = None) -> None:
    launcher = os.environ.get("DREAMHOOKS_LAUNCHER", "")
    if not os.path.isfile(launcher):
        command = [sys.executable, "-P", "-m", "dreamhooks"]
    elif sys.platform == "win32" and not launcher.endswith(".exe"):
        command = ["sh", launcher]
    else:
        command = [launcher]
    flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    quiet = subprocess.DEVNULL
    try:
        subprocess.Popen(
            [*command, *arguments],
            cwd=folder,
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
            creationflags=flags,
            pass_fds=() if keep_open is None or sys.platform == "win32" else (keep_open,),
        )
    except OSError as error:
        raise DreamhooksError(
            f"{command[0]} cannot be started: {error.strerror}.", "Run `dreamhooks doctor`."
        ) from error
