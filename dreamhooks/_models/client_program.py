"""Where the user's Claude Code is installed."""

import glob
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

_INSTALL_FOLDERS = ("~/.local/bin", "~/.claude/local")  # often missing from a scheduler's PATH
# VS Code, its remote server and its forks each have a folder in the home.
_IN_EXTENSION = "~/.*/extensions/anthropic.claude-code-*/resources/native-binary"
_NPM_PACKAGE = "node_modules/@anthropic-ai/claude-code"


def find_client() -> list[str]:
    """The words that start it, or none."""
    for folder in _folders():
        if command := _windows_command(folder) if sys.platform == "win32" else _program(folder, "claude"):
            return command
    return []


def _folders() -> Iterator[str]:
    # A relative entry would let a cloned repository supply the program, as shutil.which does on Windows.
    yield from filter(os.path.isabs, [*os.get_exec_path(), *map(os.path.expanduser, _INSTALL_FOLDERS)])
    if os.path.isabs(running := _running_client()):
        yield os.path.dirname(running)
    pattern = os.path.join(glob.escape(os.path.expanduser("~")), _IN_EXTENSION[2:])
    yield from sorted(glob.glob(pattern), key=os.path.getmtime, reverse=True)


def _running_client() -> str:
    """The program of the session whose hook started us."""
    pid = os.environ.get("CLAUDE_PID", "")
    with suppress(OSError, subprocess.SubprocessError):
        if pid.isdigit() and sys.platform == "linux":
            return os.readlink(f"/proc/{pid}/exe")
        if pid.isdigit() and sys.platform == "darwin":
            return subprocess.check_output(
                ["/bin/ps", "-o", "comm=", "-p", pid], text=True, timeout=5
            ).strip()
    return ""


def _windows_command(folder: str) -> list[str]:
    """The command that starts the target of npm's claude.cmd.

    That goes through cmd.exe, which cuts an argument at a line break.
    """
    package = os.path.join(folder, _NPM_PACKAGE)
    if command := _program(folder, "claude.exe") or _program(package, "bin/claude.exe"):
        return command
    script = os.path.join(package, "cli.js")
    nodes = (_program(each, "node.exe") for each in filter(os.path.isabs, [folder, *os.get_exec_path()]))
    node = next(filter(None, nodes), None) if os.path.isfile(script) else None
    return [*node, script] if node else []


def _program(folder: str, name: str) -> list[str]:
    path = os.path.join(folder, name)
    return [path] if os.path.isfile(path) and os.access(path, os.X_OK) else []
