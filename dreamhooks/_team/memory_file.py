"""The format of a shared memory: one Markdown file, whose front matter is optional."""

import json
import re
from typing import get_args

from dreamhooks._core.check import GUARD, YES, Check
from dreamhooks._core.clock import utc_date
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Evidence, Kind, Memory, digest, memory_id
from dreamhooks._core.secrets.redact import redact
from dreamhooks._team.episode_anchors import parse_anchors
from dreamhooks._team.paths import MEMORIES
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.markdown import front_matter
from dreamhooks._text.merge_conflicts import conflict_sides
from dreamhooks._text.quotes import MAX_QUOTE_CHARS
from dreamhooks._text.stated_date import stated_time

MAX_MEMORY_FILE_BYTES = 65_536

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind) if kind not in ("note", "primer")}
_COMMENT = re.compile(r'\s+#\s[^"]*$')
_EXPECTED = {
    "kind": f"one of {', '.join(_KINDS)}",
    "date": "it like 2026-03-01",
    "pain": "a number from 0 to 10",
    "importance": "a number from 0 to 10",
}


def shared_id(path: str) -> str:
    """An id made from the path, so that a repository cannot claim the id of a private memory."""
    return memory_id("shared", path)


def render_memory(memory: Memory) -> str:
    """The text of the memory's file. Evidence stays behind: it quotes private conversations."""
    fields = {
        "kind": memory.kind,
        "topic": json.dumps(memory.topic, ensure_ascii=False) if memory.topic else "",
        "pain": f"{memory.pain:g}",
        "importance": f"{memory.importance:g}",
        "date": utc_date(memory.confirmed_at),
        "anchors": json.dumps(memory.anchors, ensure_ascii=False) if memory.anchors else "",
        "paths": json.dumps(memory.paths, ensure_ascii=False) if memory.paths else "",
        "guard": _guard_field(memory),
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return f"---\n{head}---\n{memory.text}\n"


def memory_path(memory: Memory) -> str:
    """The path of the memory's file.

    Two clones choose the same name only for the same content, so their files never conflict.
    """
    return f"{MEMORIES}/{file_stem(memory)}-{digest(render_memory(memory))[:6]}.md"


def file_stem(memory: Memory) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", memory.text.lower())[:6])[:48].strip("-") or memory.kind


def parse_memory(path: str, text: str, modified_at: float, problems: list[str]) -> Memory:
    """A field that cannot be read is named in `problems`, and counts as left out."""
    if conflict_sides(text):
        raise DreamhooksError(f"{path} holds a merge conflict.", "Resolve it.")
    fields, lines = front_matter(text)
    fields = {name: _COMMENT.sub("", value) for name, value in fields.items()}
    body = redact("\n".join(text.split("\n")[lines:]).strip())
    if not body:
        raise DreamhooksError(
            f"{path} has no text.", "Write the memory below the front matter, or delete it."
        )
    kind, at = _KINDS.get(fields.get("kind", "").lower()), stated_time(fields.get("date", ""))
    pain, importance = _score(fields.get("pain", "")), _score(fields.get("importance", ""))
    problems += [
        f"{path} is read without its {name}. Write {_EXPECTED[name]}."
        for name, value in (("kind", kind), ("date", at or None), ("pain", pain), ("importance", importance))
        if value is None and fields.get(name)
    ]
    at = at or modified_at
    try:
        anchors = parse_anchors(_listed(fields.get("anchors", "")))
        paths = tuple(each.path for each in parse_anchors(_listed(fields.get("paths", ""))))
    except (ValueError, RecursionError) as error:
        raise DreamhooksError(
            f"{path} has anchors or paths that cannot be read.",
            'Write them like [["src/cart.py", "total"]], with paths inside the checkout.',
        ) from error
    return Memory(
        shared_id(path),
        body,
        kind or ("rule" if is_instruction(body) else "fact"),
        "repository",
        at,
        trust="confirmed",
        topic=redact(re.sub(r'\\(["\\])', r"\1", fields.get("topic", ""))[:256]),
        pain=5.0 if pain is None else pain,
        importance=5.0 if importance is None else importance,
        home=path,
        mapped=bool(anchors),
        anchors=anchors,
        evidence=(Evidence("repository", 0, body[:MAX_QUOTE_CHARS], at, "code"),),
    ).confined_to(paths)


def parse_guard(text: str) -> list[Check]:
    """The checks in a memory's file, which nothing has validated. They stay apart from the memory, to act on nobody."""
    try:
        listed = json.loads(front_matter(text)[0].get("guard") or "[]")
        checks = []
        for part in listed:
            do, test = part.pop("do", "deny"), {"on": part.pop("when")} | part
            values = {
                name: YES if each is True else [each] if isinstance(each, str) else each
                for name, each in test.items()
            }
            checks.append(
                Check(
                    GUARD,
                    tuple((n, tuple(map(str, v))) for n, v in values.items() if n != "paused"),
                    str(do),
                    "",
                )
            )
        return checks
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return [Check(GUARD, (), "", "")]  # which is no valid guard


def _guard_field(memory: Memory) -> str:
    parts = [
        {"when": check.values("on")}
        | {n: v for n, v in check.test if n not in ("on", "paused")}
        | {"do": check.then}
        for check in memory.checks_at(GUARD)
    ]
    return json.dumps(parts, ensure_ascii=False) if parts else ""


def _listed(field: str) -> object:
    """The value of a list in JSON, or of paths in one of YAML's plainer spellings."""
    if re.match(r"\[\s*[\[\"]|\{|- \[", field):
        return json.loads(field)
    items = re.split(r",|(?:^|\s)- ", field[1:].removesuffix("]") if field.startswith("[") else field)
    return [item.strip(" '\"") for item in items if item.strip()]


def _score(text: str) -> float | None:
    """The score in a field, from 0 to 10. No score reaches a thousand, so a comma is a decimal one."""
    found = re.fullmatch(r"([+-]?\d{1,9}(?:[.,]\d+)?)(?: ?/ ?10)?", text)
    return min(max(float(found[1].replace(",", ".")), 0.0), 10.0) if found else None
