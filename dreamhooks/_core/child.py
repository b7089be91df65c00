"""Runs the `main` of one of our modules in a process of its own, whose memory is given back when it ends."""

import os
import sys

import dreamhooks

_START = """import importlib, sys
_, module, argument, *sys.path = sys.argv
importlib.import_module(module).main(argument)"""
_DETACH = "import os\nif os.fork(): os._exit(0)\n"  # so that nobody has to wait for it


def child_command(module: str, argument: str, prelude: str = "") -> list[str]:
    """The child sees the packages that this process sees, or that the launcher would give it."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(dreamhooks.__file__)))
    path = [root, *filter(os.path.isabs, sys.path)]
    if provided := os.environ.get("DREAMHOOKS_ENVIRONMENT"):
        path.append(os.path.abspath(provided))
    return [sys.executable, "-ISXutf8", "-c", prelude + _START, module, argument, *path]


def start_detached_child(module: str, argument: str, lock: int) -> None:
    """Starts a module's `main` in a process that outlives us.

    For a `main` that neither reads nor prints. It holds the descriptor `lock` too, except on Windows. The
    caller's work must not depend on it: a child that cannot be started is left out.
    """
    import subprocess

    is_posix, quiet = sys.platform != "win32", subprocess.DEVNULL
    try:
        child = subprocess.Popen(
            child_command(module, argument, _DETACH * is_posix),
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
            pass_fds=[lock] * is_posix,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return
    if is_posix:
        child.wait()
