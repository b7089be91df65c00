"""Whether a guard's pattern matches a step. Light enough for the hooks.

`run git commit --no-verify|-n` names a program, its subcommand, later operands and flags.
`edit src/ !*.md` names files as .gitignore does. `|` separates alternatives, `*` is the only wildcard,
and nothing backtracks further than the pattern is long.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dreamhooks._guards.steps import Step

_ONLY_ASKING = (["--version"], ["-v"], ["-V"], ["-h"])
# Their arguments are mere text.
_TEXT_TOOLS = (
    "echo",
    "printf",
    "grep",
    "rg",
    "ag",
    "man",
    "tldr",
    "which",
    "type",
    "ls",
    "cat",
    "pgrep",
    "for",
)
# "Not `python`" is about which one runs, and a runner chooses the project's.
_INTERPRETERS = ("python", "node", "ruby", "bash")
# Their second operand is a subcommand too.
_NESTED = ("gh", "glab", "docker", "podman", "aws", "az", "gcloud")
_MOST_HITS = 10_000


def caught_by(pattern: str, step: "Step", *, direct: bool = False) -> str:
    """The part of the step that the pattern matches, or "". For `direct`, see Guard."""
    kind, _, what = pattern.partition(" ")
    if kind != step.kind:
        return ""
    if kind == "run":
        return _caught_command(what.split(), step, direct)
    if kind == "edit":
        glob, *excluded = what.split(" !")
        is_named = path_matches(glob, step.name) and not any(path_matches(g, step.name) for g in excluded)
        return step.name if is_named else ""
    if kind == "tool":
        names, _, text = what.partition(" ")
        is_named = fits_any(names.lower(), step.name.lower())
        return step.name if is_named and (not text or holds_text(step, text)) else ""
    if kind == "prompt":
        return next((words for words in what.split("|") if holds_text(step, words)), "")
    return "the end of the turn"


def holds_text(step: "Step", text: str) -> bool:
    """Whether the step has those whole words in any letter case. An edit must add them, spelled just so."""
    if step.kind != "edit":
        return _count(text.lower(), step.text.lower()) > 0
    times = _count(text, step.text)
    return times > 0 and times > _count(text, step.replaced_text())


def is_ignored(step: "Step") -> bool:
    if step.kind != "edit":
        return False
    for line in reversed(step.checkout.ignored()):
        if path_matches(line.removeprefix("!"), step.name):
            return not line.startswith("!")
    return False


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


def _count(words: str, text: str) -> int:
    def joins(pair: str) -> bool:
        return len(pair) == 2 and pair.isascii() and pair.replace("_", "a").isalnum()

    times, at = 0, -1
    for _ in range(_MOST_HITS):
        if (at := text.find(words, at + 1)) < 0:
            break
        end = at + len(words)
        times += not (joins(text[max(at - 1, 0) : at + 1]) or joins(text[end - 1 : end + 1]))
    return times


def _caught_command(pattern: list[str], step: "Step", direct: bool) -> str:
    programs = step.programs
    if not programs or (pattern[0].isalnum() and pattern[0] not in step.text):
        return ""
    from dreamhooks._shell.programs import guessed_program, unwrapped

    if direct or (len(pattern) == 1 and pattern[0].startswith(_INTERPRETERS)):
        programs = unwrapped(step.command or [])
    elif (pattern[1:] or programs[-1][1:2] == ["-m"]) and programs[-1][0] not in _TEXT_TOOLS:
        programs = programs + unwrapped(
            guessed_program(programs[-1][0], programs[-1][1:]), behind_runners=True
        )
    for name, *arguments in programs:
        is_named = fits_any(pattern[0], name) and not (pattern[0] == "*" and name in _TEXT_TOOLS)
        if is_named and _runs(pattern, name, arguments, step):
            return " ".join([name, *arguments])
    return ""


def _runs(pattern: list[str], name: str, arguments: list[str], step: "Step") -> bool:
    from dreamhooks._shell.programs import has_clusters, script_spellings, split_arguments, with_synonyms

    operands, flags = split_arguments(name, arguments)
    if (len(pattern) == 1 and arguments in _ONLY_ASKING) or "--help" in flags:
        return False
    wanted = [word for word in pattern[1:] if not word.startswith("-")]
    flags = with_synonyms(flags, name, *operands[:1])
    if name == "git" and operands[:1] == ["push"] and wanted[1:]:
        operands = _with_pushed_branch(operands, flags, step)
    # An operand that follows a flag may be its value.
    doubtful = {
        word for at, word in enumerate(arguments[1:]) if _may_take_value(arguments[at]) and name != "git"
    }
    return any(
        _has_operands(wanted, name, each, doubtful) for each in script_spellings(name, operands)
    ) and all(
        any(_has_flag(flag, flags, has_clusters(name)) for flag in word.split("|"))
        for word in pattern[1:]
        if word.startswith("-")
    )


def _may_take_value(word: str) -> bool:
    return word.startswith("-") and word != "--" and "=" not in word


def _with_pushed_branch(operands: list[str], flags: set[str], step: "Step") -> list[str]:
    """The operands of a push, with the branch that a bare one or `HEAD` stands for."""
    if operands[2:]:
        return [step.branch if word == "HEAD" else word for word in operands]
    is_bare = step.is_inside and flags.isdisjoint(("--tags", "--delete"))
    return [*operands, *([] if operands[1:] else ["origin"]), step.branch] if is_bare else operands


def _has_operands(wanted: list[str], name: str, operands: list[str], doubtful: set[str]) -> bool:
    from dreamhooks._shell.programs import with_synonyms

    if wanted and not any(fits_any(wanted[0], each) for each in with_synonyms({*operands[:1]}, name)):
        return False
    later = iter(operands[1:])
    for number, word in enumerate(wanted[1:]):
        is_adjacent = True
        for operand in later:
            if fits_any(word, operand) and (is_adjacent or operand not in doubtful):
                break
            is_adjacent = is_adjacent and operand in doubtful
            if not (is_adjacent or number) and (name in _NESTED or operands[0] == "run"):
                return False
        else:
            return False
    return True


def _has_flag(flag: str, flags: set[str], clusters: bool) -> bool:
    is_cluster = clusters and flag[1:].isalpha()
    return flag in flags or (is_cluster and all(f"-{letter}" in flags for letter in flag[1:]))


def fits_any(alternatives: str, word: str) -> bool:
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
