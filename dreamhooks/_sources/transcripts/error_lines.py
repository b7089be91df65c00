"""Picks the errors out of a program's output, by the layouts that compilers, linters and runners share."""

import re

from dreamhooks._sources.transcripts.fixes import BOILERPLATE, TELLING, WRONG_COMMAND

_READ_CHARS = 10_000  # at each end
_MAX_LINE_CHARS = 500
_MOST_ERRORS = 3
_MOST_RULES = 12

_PLACE = r"(?<!\S)\S+\.\w+:\d+(?::\d+)?"
_BROKEN_RULES = [
    re.compile(pattern, re.M)
    for pattern in (
        rf"{_PLACE}: (?P<message>\S.*) \((?P<rule>[a-z][a-z0-9-]{{2,}})\)$",  # golangci-lint, pylint
        rf"{_PLACE}: (?:error|warning): (?P<message>\S.*?) +\[(?P<rule>[\w=,-]+)\]$",  # mypy, clang-tidy
        rf"{_PLACE}: (?P<rule>[A-Z]{{1,5}}\d{{3,4}}):? (?:\[\*\] )?(?P<message>.+)",  # flake8, ruff
        r"^(?P<rule>[A-Z]{1,5}\d{3,4}) (?:\[\*\] )?(?P<message>.+)\n *--> ",  # ruff
        rf"{_PLACE}: [CWE]: (?:\[\w+\] )?(?P<rule>\w+/\w+): (?P<message>.+)",  # RuboCop
        r" \d+:\d+ +(?:error|Error:) +(?P<message>\S.*?)  +(?P<rule>[@a-z][\w/-]+)$",  # ESLint
        rf"{_PLACE} lint/\w+/(?P<rule>\w+) .*\n.*\n.*?[×✖] (?P<message>.+)",  # Biome
        r"^error: (?P<message>.+)\n(?: .*\n|\d.*\n){1,30}?.*rust-clippy/\S+#(?P<rule>\w+)",  # Clippy
    )
]
_FAILURE = re.compile(
    r"(?:error|fatal|panic)(?:\[\w+\])?:|error ts\d|err!|^(?:--- )?fail\b|\b[1-9]\d* (?:fail|error)|\] error ",
    re.M,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_QUOTED_CODE = re.compile(r"(?:^|: )(?:\d+ [|│]|at \S+ \()|^(?:throw|raise|return|if|[+>^-]) ")
_THREE_WORDS = re.compile(r"[^\W\d]\S* +\S*[^\W\d]\S* +\S*[^\W\d]|[^\x00-\u2fff]{4}")
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+\b")
_UNSET = re.compile(r"\bmissing\b|not set|must be set|is required|environment variable", re.I)
MISSING_PROGRAM = re.compile(r"command not found: ([\w.+-]+)$|([\w.+-]+): (?:command )?not found$")
REFUSED_OPTION = re.compile(
    r"(?:illegal|invalid|unknown|unrecognized) (?:option|flag|arguments?):? (?:-- )?['\"`]?(--?\w[\w-]*|\w\b)",
    re.I,
)


def shows_failure(output: str) -> bool:
    """Whether a program says that it failed, whatever its exit status."""
    text = _ends(_COLOUR.sub("", output))
    return bool(_FAILURE.search(text.lower()) or WRONG_COMMAND.search(text.lower()) or broken_rules(text))


def broken_rules(output: str) -> dict[str, str]:
    """The named rules that a linter reports, each with its first message."""
    found: dict[str, str] = {}
    text = _ends(output)
    for pattern in _BROKEN_RULES:
        for match in pattern.finditer(text):
            found.setdefault(match["rule"], match["message"])
        text = pattern.sub("", text)  # a line may fit two layouts
    return dict(list(found.items())[:_MOST_RULES])


def error_lines(output: str) -> list[str]:
    """The first few lines that say what went wrong."""
    lines = dict.fromkeys(map(str.strip, _ends(output).split("\n")))
    return [line for line in lines if _is_error(line)][:_MOST_ERRORS]


def names_its_cause(line: str) -> bool:
    """Whether an error says which program, option or variable is lacking."""
    return bool(MISSING_PROGRAM.search(line) or REFUSED_OPTION.search(line) or missing_variables(line))


def missing_variables(line: str) -> list[str]:
    names = _VARIABLE.findall(line) if _UNSET.search(line) else []
    return [name for name in dict.fromkeys(names) if not name.startswith(("ERR_", "E_"))][:3]


def _is_error(line: str) -> bool:
    lowered = line.lower()
    is_telling = TELLING.search(lowered) or WRONG_COMMAND.search(lowered) or missing_variables(line)
    return bool(is_telling and _THREE_WORDS.search(line)) and not (
        BOILERPLATE.search(lowered) or _QUOTED_CODE.search(lowered)
    )


def _ends(output: str) -> str:
    if len(output) > 2 * _READ_CHARS:
        output = f"{output[:_READ_CHARS]}\n{output[-_READ_CHARS:]}"
    return "\n".join(line[:_MAX_LINE_CHARS] for line in output.split("\n"))
