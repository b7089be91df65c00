"""Starts a function of ours in a process of its own, whose memory is given back when it ends."""

import os
import subprocess
import sys
from contextlib import suppress

import dreamhooks

_START = """import importlib, sys
_, module, argument, *sys.path = sys.argv
importlib.import_module(module).main(argument)"""


def start_child(module: str, argument: str) -> "subprocess.Popen[bytes]":
    """Calls the module's `main`, with pipes for stdin and stdout. It sees the packages that we see."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(dreamhooks.__file__)))
    path = [root, *filter(os.path.isabs, sys.path)]
    if provided := os.environ.get("DREAMHOOKS_ENVIRONMENT"):
        path.append(os.path.abspath(provided))
    command = [sys.executable, "-ISXutf8", "-c", _START, module, argument, *path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def run_child(module: str, argument: str) -> None:
    """The caller checks whether the work was done."""
    with suppress(OSError), start_child(module, argument) as child:
        child.communicate()
