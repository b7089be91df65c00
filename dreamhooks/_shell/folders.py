"""The folder in which each part of a command line runs. Light enough for the hooks."""

import os

from dreamhooks._shell.programs import inner_script, unwrapped
from dreamhooks._shell.syntax import Command, simple_commands

FOLDER_FLAGS = ("-C", "--cwd", "--dir", "--prefix", "--directory")


def commands_in_folders(script: str, cwd: str, nesting: int = 3) -> list[tuple[Command, str]]:
    """The simple commands in order, those of `bash -c` too, each with its folder, or "" if that is not known."""
    found = []
    inner = cwd  # a `cd` in a subshell holds only there
    for words in simple_commands(script.replace("\0", "")):
        inner = folder = inner if words.is_nested else cwd
        chain = unwrapped(words, behind_runners=True)
        if chain and chain[0][0] in ("cd", "pushd", "popd"):
            inner = resolved(folder, os.path.expanduser(chain[0][-1])) if chain[0][1:] else ""
            cwd = cwd if words.is_nested else inner
        found.append((words, folder))
        if nesting and chain and (script := inner_script(chain[-1][0], chain[-1][1:])):
            found += commands_in_folders(script, folder, nesting - 1)
    return found


def working_folder(words: list[str], folder: str) -> str:
    """The folder that a flag such as `git -C` names, or else the one given."""
    for at, word in enumerate(words):
        flag, _, value = word.partition("=")
        if flag in FOLDER_FLAGS:
            return resolved(folder, os.path.expanduser(value or "".join(words[at + 1 : at + 2])))
    return folder


def resolved(cwd: str, path: str) -> str:
    """The absolute path, or "" if it depends on a variable or on a folder that is not known."""
    is_known = path and "$" not in path and not path.startswith(("~", "-")) and (cwd or os.path.isabs(path))
    return os.path.normpath(os.path.join(cwd, path)) if is_known else ""
