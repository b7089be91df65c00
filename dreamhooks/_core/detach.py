"""Starts one of our commands or modules in a process of its own, which may outlive the one that asked for it."""

import os
import sys

import dreamhooks
from dreamhooks._core.errors import DreamhooksError

# The shell changes the folder, and closes any pipe of the client's that it might wait on.
_IN_FOLDER = 'cd "$0" && exec "$@" 3<&- 4<&- 5<&- 6<&- 7<&- 8<&-'
_KEPT_AS = 9
_START = """import importlib, sys
_, module, argument, *sys.path = sys.argv
importlib.import_module(module).main(argument)"""
_DETACH = "import os\nif os.fork(): os._exit(0)\n"  # so that nobody has to wait for it


def own_command() -> list[str]:
    """What starts dreamhooks again on this platform."""
    launcher = os.environ.get("DREAMHOOKS_LAUNCHER", "")
    if not os.path.isfile(launcher):
        return [sys.executable, "-P", "-m", "dreamhooks"]
    return ["sh", launcher] if sys.platform == "win32" and not launcher.endswith(".exe") else [launcher]


def start_detached(
    folder: str, arguments: list[str], keep_open: int | None = None, environment: dict[str, str] | None = None
) -> None:
    command = own_command()
    start = _spawn if sys.platform == "linux" else _open_process
    try:
        start(folder, [*command, *arguments], keep_open, environment or dict(os.environ))
    except OSError as error:
        raise DreamhooksError(
            f"{command[0]} cannot be started: {error.strerror}.", "Run `dreamhooks doctor`."
        ) from error


def _spawn(folder: str, command: list[str], keep_open: int | None, environment: dict[str, str]) -> None:
    """Starts the command with posix_spawn. Importing subprocess would double the time that SessionEnd takes."""
    actions: list[tuple[int | str, ...]] = [
        (os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in (0, 1, 2)
    ]
    if keep_open is not None:
        actions.append((os.POSIX_SPAWN_DUP2, keep_open, _KEPT_AS))
    try:
        os.posix_spawn(
            "/bin/sh",
            ["sh", "-c", _IN_FOLDER, folder, *command],
            environment,
            file_actions=actions,
            setsid=True,
        )
    except NotImplementedError:  # a Python built against an old C library
        _open_process(folder, command, keep_open, environment)


def _open_process(
    folder: str, command: list[str], keep_open: int | None, environment: dict[str, str]
) -> None:
    import subprocess

    quiet = subprocess.DEVNULL
    subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
        # With no console at all, each git that the run starts would open a window.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
        | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        pass_fds=() if keep_open is None or sys.platform == "win32" else (keep_open,),
    )


def child_command(module: str, argument: str, prelude: str = "") -> list[str]:
    """What runs a module's `main` with the packages that this process sees, or that the launcher would give it."""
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
