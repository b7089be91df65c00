"""Whether a guard's pattern matches a tool call. Light enough for the hooks.

`run git commit --no-verify|-n` names a program, its subcommand, later operands and flags.
`edit src/generated/` names files as .gitignore does. `|` separates alternatives, `*` is the only wildcard,
and nothing backtracks further than the pattern is long.
"""

import os

from dreamhooks._core.tool_names import EDITING_TOOLS, SHELL_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

MAX_COMMAND_CHARS = 20_000
_MAX_PATH_CHARS = 4_096
_MOST_EDITED_FILES = 50
_ONLY_ASKING = (["--version"], ["-v"], ["-V"], ["-h"])
# A pattern for any program leaves out those whose arguments are mere text.
_TEXT_TOOLS = ("echo", "printf", "grep", "rg", "ag", "man")
# "Not `python`" is about which one runs, and a runner chooses the project's.
_INTERPRETERS = ("python", "node", "ruby", "bash")
_TELLTALES_OF_EDITS = ["echo", "printf", "<<", "sed"]


class ToolCall:
    """Parses its command only for a pattern whose telltales it holds, and keeps what it found."""

    def __init__(self, tool: str, tool_input: "Mapping[str, object]", cwd: str, root: str) -> None:
        command = tool_input.get("command") if tool in SHELL_TOOLS else ""
        path = tool_input.get("file_path") or tool_input.get("notebook_path") if tool in EDITING_TOOLS else ""
        self._command = command if isinstance(command, str) and len(command) <= MAX_COMMAND_CHARS else ""
        self._paths = [path] if path and isinstance(path, str) else []
        self._cwd = cwd or root
        self._root = root
        self._programs: dict[bool, list[list[str]]] = {}  # without and with those behind runners
        self._edited: list[str] | None = None

    def match(self, patterns: "Sequence[str]", *, direct: bool = False) -> str:
        """The part of the call that the first matching pattern caught, or "". For `direct`, see Guard."""
        for pattern in patterns:
            action, _, what = pattern.partition(" ")
            is_told = bool(self._command) and any(sign in self._command for sign in telltales(pattern))
            if action == "run":
                caught = self._match_command(what.split(), direct) if is_told else ""
            else:
                caught = self._match_paths(what, self._edited_by_command() if is_told else self._paths)
            if caught:
                return caught
        return ""

    def _match_command(self, pattern: list[str], direct: bool) -> str:
        behind_runners = not direct and (len(pattern) > 1 or not pattern[0].startswith(_INTERPRETERS))
        if behind_runners not in self._programs:
            from dreamhooks._shell.programs import started_programs

            self._programs[behind_runners] = started_programs(self._command, behind_runners=behind_runners)
        programs = self._programs[behind_runners]
        names = {name for name in {words[0] for words in programs} if _is_program(pattern[0], name)}
        found = (words for words in programs if words[0] in names and _runs(pattern, words[0], words[1:]))
        return " ".join(next(found, ()))

    def _match_paths(self, glob: str, paths: list[str]) -> str:
        inside = (self._in_checkout(path) for path in paths if len(path) <= _MAX_PATH_CHARS)
        return next((path for path in inside if path and path_matches(glob, path)), "")

    def _edited_by_command(self) -> list[str]:
        if self._edited is None:
            from dreamhooks._shell.edits import edited_files

            self._edited = edited_files(self._command, self._cwd)[:_MOST_EDITED_FILES]
        return self._edited

    def _in_checkout(self, path: str) -> str:
        """The path relative to the checkout's root, or "" for one outside."""
        full = os.path.normpath(os.path.join(self._cwd, path))
        root = self._root.rstrip(os.sep) + os.sep
        if not full.startswith(root) and "\0" not in full:
            full = os.path.realpath(full)  # the checkout may have been entered through a link
        return full[len(root) :].replace(os.sep, "/") if full.startswith(root) else ""


def telltales(pattern: str) -> list[str]:
    """A command that the pattern catches contains one of these strings."""
    action, programs, *_ = pattern.split()
    return (
        [name.partition("*")[0] for name in programs.split("|")] if action == "run" else _TELLTALES_OF_EDITS
    )


def path_matches(glob: str, path: str) -> bool:
    """Whether the path matches.

    A glob with no slash before its end matches at any depth, and a folder stands for all that it holds.
    """
    anywhere = [] if "/" in glob.rstrip("/") else ["**"]
    wanted = [*anywhere, *glob.strip("/").split("/"), *(["*"] if glob.endswith("/") else []), "**"]
    names = path.split("/")
    reached = {0}
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits(part, names[at])}
        if not reached:
            return False
    return True


def _is_program(programs: str, name: str) -> bool:
    return _fits_any(programs, name) and not (programs == "*" and name in _TEXT_TOOLS)


def _runs(pattern: list[str], name: str, arguments: list[str]) -> bool:
    from dreamhooks._shell.programs import has_clusters, split_arguments, with_synonyms

    operands, flags = split_arguments(name, arguments)
    if (len(pattern) == 1 and arguments in _ONLY_ASKING) or "--help" in flags:
        return False
    wanted = [word for word in pattern[1:] if not word.startswith("-")]
    later, subcommands = iter(operands[1:]), with_synonyms({*operands[:1]}, name)
    flags = with_synonyms(flags, name, *operands[:1])
    return (
        (not wanted or any(_fits_any(wanted[0], each) for each in subcommands))
        and all(any(_fits_any(word, operand) for operand in later) for word in wanted[1:])
        and all(
            any(_has_flag(flag, flags, has_clusters(name)) for flag in word.split("|"))
            for word in pattern[1:]
            if word.startswith("-")
        )
    )


def _has_flag(flag: str, flags: set[str], clusters: bool) -> bool:
    is_cluster = clusters and flag[1:].isalpha()
    return flag in flags or (is_cluster and all(f"-{letter}" in flags for letter in flag[1:]))


def _fits_any(alternatives: str, word: str) -> bool:
    return any(_fits(glob, word) for glob in alternatives.split("|"))


def _fits(glob: str, word: str) -> bool:
    if "*" not in glob:
        return glob == word
    first, *middle, last = glob.split("*")
    at, end = len(first), len(word) - len(last)
    if at > end or not word.startswith(first) or not word.endswith(last):
        return False
    for piece in middle:
        at = word.find(piece, at, end)
        if at < 0:
            return False
        at += len(piece)
    return True
