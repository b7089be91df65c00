"""Makes what an importer read fit for the store."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks.core._clock import now
from dreamhooks.core._guard import guard_of
from dreamhooks.core._instructions import is_instruction
from dreamhooks.core._memory import MAX_TEXT_CHARS, Anchor, Evidence, Memory, memory_id, text_key
from dreamhooks.core._quotes import MAX_QUOTE_CHARS
from dreamhooks.core.secrets._redact import redact
from dreamhooks.recall.notes._adding import MAX_CONDITION_CHARS
from dreamhooks.sources.importers._importer import Entry

# Two tools may have drawn on one session, so all imports together are one witness.
_LINEAGE = "import"
_MAX_TOPIC_CHARS = 256
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def as_memories(entry: Entry) -> Iterator[Memory]:
    """More than one if it is too long for one."""
    text = _clean(_COLOUR.sub("", entry.text).replace("\xa0", " ")).replace("\r\n", "\n").strip()
    at = entry.at if 0 < entry.at <= now() else now()
    for part in [text] if entry.kind in ("note", "primer") else _parts(text):
        said = Evidence(
            _clean(f"import: {entry.origin}"), entry.position, part[:MAX_QUOTE_CHARS], at, "agent", _LINEAGE
        )
        yield Memory(
            memory_id("import", text_key(part)),
            part,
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


def redacted(memory: Memory) -> Memory:
    """An export may have been edited, or written before some kind of secret was recognised."""
    return replace(
        memory,
        text=_clean(memory.text),
        topic=_clean(memory.topic),
        condition=_clean(memory.condition),
        anchors=tuple(Anchor(path, _clean(symbol), _clean(value)) for path, symbol, value in memory.anchors),
        evidence=tuple(replace(item, quote=_clean(item.quote)) for item in memory.evidence),
    )


def without_approval(memory: Memory) -> Memory:
    """With no pin or guard, and the trust that its evidence alone earns."""
    if memory.trust == "approved":
        memory = replace(memory, trust="confirmed" if memory.witnesses >= 2 else "observed")
    return replace(memory, pinned=False, condition="" if guard_of(memory) else memory.condition)


def _clean(text: str) -> str:
    return redact(text.encode("utf-8", "replace").decode().replace("\0", ""))


def _parts(text: str) -> Iterator[str]:
    while len(text) > MAX_TEXT_CHARS:
        ends = (
            text.rfind(mark, MAX_TEXT_CHARS // 2, MAX_TEXT_CHARS) for mark in ("\n\n", "\n", ". ", "。", " ")
        )
        end = next((at + 1 for at in ends if at > 0), MAX_TEXT_CHARS)
        yield text[:end].strip()
        text = text[end:].strip()
    if text:
        yield text
