"""Runs the `main` of one of our modules in a process of its own, whose memory is given back when it ends."""

import os
import sys
from contextlib import suppress

import dreamhooks

_START = """import importlib, sys
_, module, argument, *sys.path = sys.argv
importlib.import_module(module).main(argument)"""


def child_command(module: str, argument: str) -> list[str]:
    """The child sees the packages that this process sees, or that the launcher would give it."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(dreamhooks.__file__)))
    path = [root, *filter(os.path.isabs, sys.path)]
    if provided := os.environ.get("DREAMHOOKS_ENVIRONMENT"):
        path.append(os.path.abspath(provided))
    return [sys.executable, "-ISXutf8", "-c", _START, module, argument, *path]


def run_child(module: str, argument: str) -> None:
    """For a `main` that neither reads nor prints. The caller checks whether the work was done."""
    command = child_command(module, argument)
    with suppress(OSError):
        if sys.platform == "win32":
            import subprocess

            subprocess.call(command, stdin=subprocess.DEVNULL)
        else:  # importing subprocess would cost the MCP server most of a megabyte
            os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)
