"""Makes what an importer read fit for the store."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._core.check import GUARD, in_order
from dreamhooks._core.clock import now
from dreamhooks._core.memory import MAX_TEXT_CHARS, Anchor, Evidence, Memory, memory_id, text_key
from dreamhooks._core.secrets.redact import redact
from dreamhooks._exchange.importers.importer import ImportedEntry
from dreamhooks._notes.adding import MAX_CONDITION_CHARS
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.prompting import shorten
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

# Two tools may have drawn on one session, so all imports together are one witness.
_LINEAGE = "import"
_MAX_TOPIC_CHARS = 256
_MAX_HEADING_CHARS, _MAX_CONTEXT_CHARS = 200, 500
_TABLE_HEADER = re.compile(r"(?m)^ *(\|.*)\n *\|[ :|]*-[ :|-]*$")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def as_memories(entry: ImportedEntry) -> Iterator[Memory]:
    """The imported item as memories: more than one if it is too long for one."""
    at = entry.at if 0 < entry.at <= now() else now()
    for context, part in _parts_in_context(entry):
        said = Evidence(
            _clean(f"import: {entry.origin}"), entry.position, part[:MAX_QUOTE_CHARS], at, "agent", _LINEAGE
        )
        yield Memory(
            imported_id(context + part),
            context + part,
            entry.kind or ("rule" if is_instruction(part) else "fact"),
            "import",
            at,
            topic=re.sub(r"[^\w:.-]+", "_", _clean(entry.topic).lower()).strip("_:")[:_MAX_TOPIC_CHARS],
            pain=entry.pain,
            importance=min(max(entry.importance, 0.0), 10.0),
            condition=" ".join(_clean(entry.condition).split())[:MAX_CONDITION_CHARS],
            mapped=entry.kind == "note",
            evidence=(said,),
        )


def imported_id(text: str) -> str:
    return memory_id("import", text_key(text))


def earlier_quotes(entry: ImportedEntry) -> set[str]:
    """The `text_key` of each quote that this entry may have left in an import under other headings, or none."""
    text = _plain(entry.text)
    nearest = (f"{_plain(heading).rstrip(':')}: {text}" for heading in entry.headings[-1:])  # as in 0.1.0
    parts = [part for whole in (text, *nearest) for part in _parts(whole, MAX_TEXT_CHARS)]
    parts += [part for _, part in _parts_in_context(entry)]
    return {text_key(part[:MAX_QUOTE_CHARS]) for part in parts}


def redacted(memory: Memory) -> Memory:
    """The memory, redacted.

    An export may have been edited, or written before some kind of secret was recognised.
    """
    memory = memory.with_same_meaning(_clean(memory.text))
    return replace(
        memory,
        checks=in_order(
            check._replace(test=tuple((name, tuple(map(_clean, values))) for name, values in check.test))
            for check in memory.checks
        ),
        topic=_clean(memory.topic),
        condition=_clean(memory.condition),
        anchors=tuple(Anchor(path, _clean(symbol), _clean(value)) for path, symbol, value in memory.anchors),
        evidence=tuple(replace(item, quote=_clean(item.quote)) for item in memory.evidence),
    )


def without_approval(memory: Memory) -> Memory:
    """The memory with no pin or guard, and the trust that its evidence alone earns."""
    if memory.trust == "approved":
        memory = replace(memory, trust="confirmed" if memory.witnesses >= 2 else "observed")
    return replace(memory.with_checks(GUARD, ()), pinned=False)


def _clean(text: str) -> str:
    return redact(text.encode("utf-8", "replace").decode().replace("\0", ""))


def _plain(text: str) -> str:
    return _clean(_COLOUR.sub("", text).replace("\xa0", " ")).replace("\r\n", "\n").strip()


def _parts_in_context(entry: ImportedEntry) -> Iterator[tuple[str, str]]:
    """Each part of its text, after the headings and the table's header under which that part stands."""
    text, header = _plain(entry.text), shorten(_plain(entry.header), _MAX_CONTEXT_CHARS)
    if entry.kind in ("note", "primer"):
        yield "", text
        return
    names = [shorten(_plain(heading).rstrip(":："), _MAX_HEADING_CHARS) for heading in entry.headings]
    headings = " > ".join(names)[-_MAX_CONTEXT_CHARS:]
    is_whole = len(headings) + len(header) + len(text) + len(":\n\n") <= MAX_TEXT_CHARS
    headers = [header, *(shorten(found, _MAX_CONTEXT_CHARS) for found in _TABLE_HEADER.findall(text))]
    reserved = len(headings) + max(map(len, headers))
    room = MAX_TEXT_CHARS - (reserved + len(":\n\n") if reserved and not is_whole else 0)
    for part in _parts(text, room):
        context = f"{header}\n" if header and part.startswith("|") and not _TABLE_HEADER.match(part) else ""
        gap = "\n" if part.startswith(("|", "```", "~~~")) else " "
        colon = "" if headings.endswith((".", "!", "。")) else ":"
        yield (f"{headings}{colon}{gap}{context}" if headings else context), part
        header = shorten([header, *_TABLE_HEADER.findall(part)][-1], _MAX_CONTEXT_CHARS)


def _parts(text: str, room: int) -> Iterator[str]:
    while len(text) > room:
        ends = (text.rfind(mark, room // 2, room) for mark in ("\n\n", "\n", ". ", "。", " "))
        end = next((at + 1 for at in ends if at > 0), room)
        yield text[:end].strip()
        text = text[end:].strip()
    if text:
        yield text
