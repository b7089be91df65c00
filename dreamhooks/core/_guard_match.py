"""Whether a guard's pattern matches a tool call. Light enough for the hooks.

`run git commit --no-verify|-n` names a program, its subcommand, later operands and flags.
`edit src/generated/` names files as .gitignore does. `|` separates alternatives, `*` is the only wildcard,
and nothing backtracks further than the pattern is long.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")

MAX_COMMAND_CHARS = 20_000
_MAX_PATH_CHARS = 4_096
_ONLY_ASKING = (["--version"], ["-v"], ["-V"], ["-h"])
# A pattern for any program leaves out those whose arguments are mere text.
_TEXT_TOOLS = ("echo", "printf", "grep", "rg", "ag", "man")


class ToolCall:
    """Parses its command at most once, and only for a pattern whose program it mentions."""

    def __init__(self, tool: str, tool_input: "Mapping[str, object]", cwd: str, root: str) -> None:
        command = tool_input.get("command") if tool in SHELL_TOOLS else ""
        path = tool_input.get("file_path") or tool_input.get("notebook_path") if tool in EDITING_TOOLS else ""
        self.command = command if isinstance(command, str) and len(command) <= MAX_COMMAND_CHARS else ""
        self.path = path if isinstance(path, str) and len(path) <= _MAX_PATH_CHARS else ""
        self._cwd = cwd or root
        self._root = root
        self._programs: list[list[str]] | None = None
        self._behind_runners: list[list[str]] = []

    def match(self, patterns: "Sequence[str]") -> str:
        """The part of the call that the first matching pattern caught, or ""."""
        for pattern in patterns:
            action, _, what = pattern.partition(" ")
            if self.command and action == "run" and (caught := self._match_command(what.split())):
                return caught
            if self.path and action == "edit" and (caught := self._match_path(what)):
                return caught
        return ""

    def _match_command(self, pattern: list[str]) -> str:
        if not any(name in self.command for name in telltales(pattern[0])):
            return ""
        if self._programs is None:
            from dreamhooks.core._programs import run_by_runner, started_programs

            self._programs = started_programs(self.command)
            self._behind_runners = list(filter(None, map(run_by_runner, self._programs)))
        programs = self._programs + self._behind_runners if pattern[1:] else self._programs
        names = {name for name in {words[0] for words in programs} if _is_program(pattern[0], name)}
        found = (words for words in programs if words[0] in names and _runs(pattern, words[0], words[1:]))
        return " ".join(next(found, ()))

    def _match_path(self, glob: str) -> str:
        full = os.path.normpath(os.path.join(self._cwd, self.path))
        root = self._root.rstrip(os.sep) + os.sep
        if not full.startswith(root) and "\0" not in full:
            full = os.path.realpath(full)  # the checkout may have been entered through a link
        inside = full[len(root) :].replace(os.sep, "/") if full.startswith(root) else ""
        return inside if inside and path_matches(glob, inside) else ""


def telltales(programs: str) -> list[str]:
    """A command that starts one of these programs contains one of these strings."""
    return [name.partition("*")[0] for name in programs.split("|")]


def path_matches(glob: str, path: str) -> bool:
    """A glob with no slash before its end matches at any depth, and a folder stands for all that it holds."""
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
    from dreamhooks.core._programs import has_clusters, split_arguments, with_synonyms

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
