"""The folder in which each part of a command line runs. Light enough for the hooks."""

import os

from dreamhooks._shell.syntax import simple_commands


def scripts_by_folder(script: str, cwd: str, folder_flags: tuple[str, ...]) -> dict[str, str]:
    """The simple commands of each folder, as a script. A flag such as `-C` moves only its own command."""
    scripts: dict[str, str] = {}
    inner = cwd  # a `cd` in a subshell holds only there
    for words in simple_commands(script):
        inner = folder = inner if words.is_nested else cwd
        if words[0] in ("cd", "pushd"):
            inner = _joined(folder, words[-1] if words[1:] else "~")
            cwd = cwd if words.is_nested else inner
            continue
        for at, word in enumerate(words):
            flag, _, value = word.partition("=")
            named = _joined(folder, value or "".join(words[at + 1 : at + 2])) if flag in folder_flags else ""
            folder = named if named and os.path.isdir(named) else folder
        line = " ".join(map(_quoted, words))
        scripts[folder] = f"{scripts.get(folder, '')}{line}\n"
    return scripts


def _joined(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path.replace("\0", ""))))


def _quoted(word: str) -> str:
    """The word, quoted for a shell. shlex would import `re`."""
    return "'" + word.replace("'", "'\\''") + "'"
