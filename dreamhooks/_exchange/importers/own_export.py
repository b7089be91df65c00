"""What `export` wrote."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dreamhooks._core.clock import YEAR_9999
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Anchor, Memory
from dreamhooks._exchange.export_format import FORMAT, VERSION, Rejection
from dreamhooks._exchange.importers.importer import MAX_ENTRY_CHARS, Importer, Source
from dreamhooks._store.profile import is_user_wide

_HEADER = re.compile(rf'^[ \t]*\{{.*"format"\s*:\s*"{FORMAT}".*', re.MULTILINE)
_EXPORTED = re.compile(r'\s*\{"record":\s*"memory"')
_MEMORY, _REJECTION = TypeAdapter(Memory), TypeAdapter(Rejection)


def _recognises(source: Source) -> bool:
    head = source.text[:2_000]
    return bool(_EXPORTED.match(head) or (_HEADER.search(head) and "```" not in head.partition("{")[0]))


def read_export(source: Source, *, user_wide: bool = False) -> Iterator[Memory | Rejection]:
    promised = found = 0
    for number, line in enumerate(source.text.split("\n"), 1):
        if not (line := line.strip("\ufeff \t")):
            continue
        try:
            fields = _object(line)
            if fields.get("format") == FORMAT:
                promised += _check_header(source, fields)
                continue
            found += 1
            yield _exported(fields, user_wide)
        except ValueError as error:
            source.problems.append(f"{source.origin()} line {number} is skipped: {_why(error)}.")
    if found < promised:
        source.problems.append(f"{source.origin()} has only {found:,} of its {promised:,} records.")


def _object(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    if not isinstance(fields, dict):
        raise ValueError("it is not a JSON object")
    return fields


def _check_header(source: Source, fields: dict[str, Any]) -> int:
    """Returns how many records should follow."""
    if fields.get("version") not in (VERSION, str(VERSION)):
        raise DreamhooksError(
            f"{source.path} has format version {fields.get('version')!r:.20}, and this dreamhooks reads {VERSION}.",
            "Update the plugin. Nothing was imported.",
        )
    if (name := fields.get("project")) not in (None, source.project.name):
        source.problems.append(
            f"This export is from a project called {name!s:.80}, not {source.project.name}."
        )
    return count if isinstance(count := fields.get("records"), int) else 0


def _exported(fields: dict[str, Any], user_wide: bool) -> Memory | Rejection:
    try:
        # Strictly, and from JSON, where a list may stand for a tuple.
        line = json.dumps(fields, allow_nan=False, ensure_ascii=False).encode("utf-8", "replace")
    except ValueError:
        raise ValueError("it holds a number that is not finite") from None
    if fields.get("record") == "rejection":
        return _REJECTION.validate_json(line)
    if fields.get("record") != "memory":
        raise ValueError("it is neither a memory nor a rejection")
    memory = _MEMORY.validate_json(line).upgraded()
    times = (memory.created_at, *(item.at for item in memory.evidence))
    faults = {
        "its id is not 1 to 64 letters, digits, - and _": not re.fullmatch(
            r"[\w-]{1,64}", memory.id, re.ASCII
        ),
        f"its text is empty or over {MAX_ENTRY_CHARS:,} characters": not (
            0 < len(memory.text.strip()) <= MAX_ENTRY_CHARS
        ),
        "a date is not in seconds since 1970": not all(0 <= at < YEAR_9999 for at in times),
        "a position is out of range": any(abs(item.position) >= 2**63 for item in memory.evidence),
        "a score is out of range": not (
            0 <= memory.quality <= 1 and 0 <= memory.pain <= 10 and 0 <= memory.importance <= 10
        ),
        "an anchor lies outside the checkout": any(map(leaves_checkout, memory.anchors)),
        "it belongs to a user profile": is_user_wide(memory) and not user_wide,
    }
    if fault := next((why for why, is_so in faults.items() if is_so), ""):
        raise ValueError(fault)
    return memory


def leaves_checkout(anchor: Anchor) -> bool:
    return bool(re.search(r"^[/\\]|^\w:|(?:^|[/\\])\.\.(?:[/\\]|$)|\0", anchor.path))


def _why(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"its {'.'.join(map(str, first['loc']))} is wrong ({first['msg'].lower()})"


IMPORTER = Importer("dreamhooks export", _recognises, read_export, rank=-1)
