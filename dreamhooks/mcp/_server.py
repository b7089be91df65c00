"""The server's process: one message on each line of standard input and output. No request ends the server."""

import json
import os
import sys
from collections.abc import Iterator
from importlib.machinery import BuiltinImporter, PathFinder
from typing import IO

from dreamhooks.core._paths import is_within
from dreamhooks.core._project import find_project
from dreamhooks.mcp._messages import MAX_MESSAGE_BYTES, reply
from dreamhooks.mcp._tool import Memories

_HELP = """Usage: dreamhooks mcp [--project FOLDER]

  Serve the memory to an agent over MCP, on standard input and output.

Options:
  --project FOLDER  The project, for agents that start servers elsewhere.
  -h, --help        Show this message and exit."""


def main() -> None:
    _do_without_openssl()
    project = find_project(_folder(sys.argv[2:]))
    is_named = bool(sys.argv[2:] or os.environ.get("CLAUDE_PROJECT_DIR"))
    memories = Memories(project, is_a_guess=not is_named and _is_no_project(project.root))
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # a stray print must not reach the client
    try:
        for line in _lines(sys.stdin.buffer):
            if answer := reply(memories, line):
                output.write(json.dumps(answer, separators=(",", ":")).encode() + b"\n")
                output.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
    except KeyboardInterrupt:
        pass
    finally:
        memories.close()


def _is_no_project(folder: str) -> bool:
    """Where agents start servers when they know no better: the home folder, and those above it."""
    return is_within(os.path.realpath(os.path.expanduser("~")), folder) or folder == os.path.dirname(folder)


def _do_without_openssl() -> None:
    """It takes 3.6 MB for as long as the server lives. hashlib falls back on Python's own, where those exist."""
    sha2 = ("_sha2",) if sys.version_info >= (3, 12) else ("_sha256", "_sha512")
    names = ("_md5", "_sha1", *sha2, "_sha3", "_blake2")
    if all(BuiltinImporter.find_spec(name) or PathFinder.find_spec(name) for name in names):
        sys.modules.setdefault("_hashlib", None)  # type: ignore[arg-type]


def _folder(arguments: list[str]) -> str:
    match [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]:
        case []:
            folder = os.environ.get("CLAUDE_PROJECT_DIR") or "."
        case ["--project", named]:
            folder = os.path.expanduser(named)
        case ["--help" | "-h"]:
            print(_HELP)
            sys.exit(0)
        case _:
            print(_HELP, file=sys.stderr)
            sys.exit(2)
    if not os.path.isdir(folder):
        sys.exit(f"dreamhooks: {folder} is not a folder. Name the project with `mcp --project FOLDER`.")
    return folder


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line over the limit, only the start."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(65_536)
        if line.strip():
            yield line
