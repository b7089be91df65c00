"""The files that a command line edits by hand. Light enough for the hooks.

A generator writes to the very files that a guard protects, so `protoc … > api.ts` must not count. Only `sed -i`
does, and text that stands in the command itself and goes to a file through `>` or `tee`.
"""

from dreamhooks._shell.folders import resolved
from dreamhooks._shell.programs import unwrapped
from dreamhooks._shell.syntax import UNKNOWN, Command

_KEEP_THE_PATHS = ("sudo", "doas", "command", "time")  # unlike `find`, `xargs` and `env -C`
_VALUED_IN_SED = ("-e", "-f", "-l", "--expression", "--file", "--line-length")


def written_files(command: Command, folder: str) -> list[str]:
    """The absolute paths of the files that a simple command edits, which may hold wildcards.

    One that only the shell could work out is left out.
    """
    name, *arguments = _program(command)
    written = [*command.outputs] if _prints_own_text(command) else []
    if name in ("sed", "gsed"):
        written += _edited_by_sed(arguments)
    elif name == "tee" and (command.has_inline_input or _prints_own_text(command.piped_from)):
        written += [word for word in arguments if not word.startswith("-")]
    return list(filter(None, (resolved(folder, path) for path in written)))


def _program(command: Command) -> list[str]:
    chain = unwrapped(command)
    return next((words for words in chain if words[0] not in _KEEP_THE_PATHS), [""])


def _prints_own_text(command: Command | None) -> bool:
    if not command:
        return False
    name, *arguments = _program(command)
    if name == "cat":
        return command.has_inline_input and not arguments
    return name in ("echo", "printf") and UNKNOWN not in arguments


def _edited_by_sed(arguments: list[str]) -> list[str]:
    operands = []
    is_in_place = has_script = False
    previous = ""
    for word in arguments:
        if previous in _VALUED_IN_SED or (previous == "-i" and _is_a_suffix(word)):
            previous = ""
        elif word.startswith("-"):
            previous = word if word.startswith("--") else f"-{word[1:].lstrip('nrEsuz')}"  # `-Ei` is `-i`
            is_in_place |= previous.startswith(("-i", "--in-place"))
            has_script |= previous.startswith(("-e", "-f", "--expression", "--file"))
        else:
            operands.append(word)
            previous = ""
    return operands[0 if has_script else 1 :] if is_in_place else []


def _is_a_suffix(word: str) -> bool:
    """Whether the word is the suffix of sed's backup.

    On macOS `-i` takes the backup's suffix as a word of its own.
    """
    return word == "" or (word.startswith(".") and word[1:].isalnum())
