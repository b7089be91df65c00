"""hookify's rules. One whose regular expressions only spell out words becomes a proposed guard."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import product

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import Evidence, Memory, memory_id, text_key
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import read_text
from dreamhooks._exchange.importers.importer import Importer, Source
from dreamhooks._guards.guard import MAX_PATTERNS, Guard, make_guard, with_guard
from dreamhooks._guards.proving import require_that_it_can_fire
from dreamhooks._text.markdown import front_matter
from dreamhooks._text.prompting import one_line, shorten

_MAX_REGEX_CHARS, _MAX_MESSAGE_CHARS = 400, 500
_USUAL_FIELDS = {"bash": "command", "file": "new_text", "prompt": "user_prompt"}
_ANCHORED = {"equals": "^{}$", "starts_with": "^{}", "ends_with": "{}$"}
_START, _END, _GAP = "\x01", "\x02", "\x03"
_SPELLINGS = {
    "^": [_START],
    "$": [_END],
    ".*": [_GAP],
    ".+": [_GAP],
    "\\b": [""],
    "(?i)": [""],
    "\\s*": ["", " "],
}
_TOKEN = re.compile(r"\(\?i\)|\((?:\?:)?[^()]*\)\??|\[\w+\]|\\s[+*]?|\.[*+]|\\?.\??")

Condition = tuple[str, str, str]  # the field, the operator and the pattern


def _files(source: Source) -> list[str]:
    names = sorted(os.listdir(source.path)) if source.is_folder else [""]
    paths = (os.path.join(source.path, name).rstrip(os.sep) for name in names)
    return [path for path in paths if fnmatch(os.path.basename(path), "hookify.*.md")]


def _read(source: Source) -> Iterator[Change]:
    for path in _files(source):
        origin = source.origin(path)
        try:
            saved = read_text(path)
            yield _proposal(saved.text if saved else "", origin)
        except DreamhooksError as error:
            source.problems.append(f"{origin} is not taken: {redact(error.problem)}")


def _proposal(text: str, origin: str) -> Change:
    fields, end = front_matter(text)
    lines = text.split("\n")
    if fields.get("enabled", "").lower() == "false":
        raise UsageError("It is switched off.")
    event = fields.get("event", "all")
    guard = _guard(event, _conditions("\n".join(lines[:end]), event), fields.get("action") == "block")
    require_that_it_can_fire(guard)
    message = (
        shorten(redact(one_line(" ".join(lines[end:]))), _MAX_MESSAGE_CHARS) or f"Avoid {guard.subject}."
    )
    said = Evidence(f"import: {origin}", 0, message, now(), "agent", "import")
    rule = Memory(memory_id("hookify", text_key(message)), message, "rule", "import", now(), evidence=(said,))
    reason = f"It is a hookify rule in {origin}. The guard {guard.meaning}."
    return Change("guarded", reason=reason, edits=(Edit(None, with_guard(rule, guard)),), needs_approval=True)


def _conditions(head: str, event: str) -> list[Condition]:
    def value(name: str, block: str, default: str = "") -> str:
        found = re.search(rf"(?m)^\s*{name}:[ \t]*(.*?)\s*$", block)
        return re.sub(r"""^(["'])(.*)\1$""", r"\2", found[1]) if found else default

    first, *listed = re.split(r"(?m)^\s*- ", head)
    return [
        (
            value("field", each, _USUAL_FIELDS.get(event, "")),
            value("operator", each, "regex_match"),
            value("pattern", each),
        )
        for each in listed or [first]
    ]


def _guard(event: str, conditions: list[Condition], blocks: bool) -> Guard:
    fields: dict[str, list[str]] = {}
    for field, operator, pattern in conditions:
        is_negated = operator == "not_contains"
        is_regex = operator == "regex_match" or field == "transcript"
        found = _literals(pattern if is_regex else _ANCHORED.get(operator, "{}").format(re.escape(pattern)))
        if field == "transcript" and is_negated and event == "stop":
            name, values = "needs", [_command(each) for each in found]
        elif field in ("command", "file_path", "user_prompt") and not is_negated:
            name, values = "on", [_moment(field, each) for each in found]
        elif field in ("command", "new_text", "new_string", "content"):
            name, values = "lacks" if is_negated else "has", [_plain(each) for each in found]
        else:
            raise UsageError(f"No guard can test its field {field[:30]!r} that way.")
        name, values = (
            ("has", [_plain(each) for each in found])
            if field == "command" and name in fields
            else (name, values)
        )
        if name in fields and name != "lacks":
            raise UsageError("It asks two things of one field.")
        fields[name] = list(dict.fromkeys([*fields.get(name, []), *values]))
    on = fields.pop("on", None) or [{"stop": "finish", "bash": "tool Bash"}.get(event, "edit *")]
    return make_guard(on, "deny" if blocks else "remind", **fields)


def _moment(field: str, literal: str) -> str:
    if field == "command":
        return _command(literal)
    if field == "user_prompt":
        return f"prompt {_plain(literal)}"
    glob = f"{_GAP}{literal}{'' if literal.endswith('/') else _GAP}".replace(_GAP + _START, "").replace(
        _END + _GAP, ""
    )
    glob = re.sub(f"{_GAP}+", "*", glob).replace("*/", "", glob.startswith(f"{_GAP}/"))
    return f"edit **/{glob}" if "/" in glob.rstrip("/") else f"edit {glob}"


def _command(literal: str) -> str:
    words = literal.strip(_START + _END).replace(_GAP, " ").split()
    if not words or not re.fullmatch(r"[a-z-][\w.-]*", words[0]):  # text such as DROP TABLE
        return f"tool Bash {_plain(literal)}"
    return f"run {' '.join(words)}{'*' * words[-1].endswith('=')}"


def _plain(literal: str) -> str:
    text = literal.strip(f"{_START}{_END}{_GAP} ")
    if _GAP in text:
        raise UsageError("Its text has a gap in the middle.")
    return text


def _literals(regex: str) -> list[str]:
    """All the strings that it spells. Raises UsageError if it needs more than alternatives."""
    refusal = UsageError(f"Its pattern {regex[:60]!r} is more than a few words.")
    alternatives: list[list[list[str]]] = [[]]
    for token in _TOKEN.findall(regex) if len(regex) <= _MAX_REGEX_CHARS else ():
        bare = token if token in ("?", "\\?") else token.removesuffix("?")
        if token == "|":
            alternatives.append([])
            continue
        if token in _SPELLINGS or bare.startswith("\\s"):
            choices = _SPELLINGS.get(token, [" "])
        elif len(bare) > 2:
            choices = list(bare[1:-1]) if bare[0] == "[" else _literals(bare[1:-1].removeprefix("?:"))
        elif bare in "()[]{}*+?\\" or (bare[0] == "\\" and bare[1].isalnum()):
            raise refusal
        else:
            choices = [bare[-1]]
        alternatives[-1].append(choices + [""] * (bare != token))
    found = []
    for spelling in (each for choices in alternatives for each in product(*choices)):
        found.append("".join(spelling))
        if len(found) > MAX_PATTERNS:
            raise refusal
    if not any(each.strip(_GAP) for each in found):
        raise refusal
    return found


IMPORTER = Importer("hookify", lambda source: bool(_files(source)), _read, rank=-1)
