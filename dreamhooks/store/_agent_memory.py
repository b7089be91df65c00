"""The format of a shared memory: one Markdown file, whose front matter is optional."""

import json
import math
import re
from typing import cast, get_args

from dreamhooks.core._clock import parse_time, utc_date
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._instructions import is_instruction
from dreamhooks.core._markdown import front_matter
from dreamhooks.core._memory import Evidence, Kind, Memory, digest, memory_id
from dreamhooks.core._quotes import MAX_QUOTE_CHARS
from dreamhooks.core._redact import redact
from dreamhooks.store._agent_anchors import parse_anchors
from dreamhooks.store._agent_lessons import conflict_sides
from dreamhooks.store._agent_paths import MEMORIES

MAX_MEMORY_FILE_BYTES = 65_536


def shared_id(path: str) -> str:
    """From the path, so that a repository cannot claim the id of a private memory."""
    return memory_id("shared", path)


def render_memory(memory: Memory) -> str:
    """Evidence stays behind: it quotes private conversations."""
    fields = {
        "kind": memory.kind,
        "topic": json.dumps(memory.topic, ensure_ascii=False) if memory.topic else "",
        "pain": f"{memory.pain:g}",
        "importance": f"{memory.importance:g}",
        "date": utc_date(memory.confirmed_at),
        "anchors": json.dumps(memory.anchors, ensure_ascii=False) if memory.anchors else "",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return f"---\n{head}---\n{memory.text}\n"


def memory_path(memory: Memory) -> str:
    """Two clones choose the same name only for the same content, so their files never conflict."""
    words = re.findall(r"[a-z0-9]+", memory.text.lower())[:6]
    return (
        f"{MEMORIES}/{'-'.join(words)[:48].strip('-') or memory.kind}-{digest(render_memory(memory))[:6]}.md"
    )


def parse_memory(path: str, text: str, modified_at: float) -> Memory:
    if conflict_sides(text):
        raise DreamhooksError(f"{path} holds a merge conflict.", "Resolve it.")
    fields, lines = front_matter(text)
    body = redact("\n".join(text.split("\n")[lines:]).strip())
    if not body:
        raise DreamhooksError(
            f"{path} has no text.", "Write the memory below the front matter, or delete it."
        )
    kind = fields.get("kind", "").lower()
    if kind not in get_args(Kind) or kind in ("note", "primer"):
        kind = "rule" if is_instruction(body) else "fact"
    at = parse_time(f"{fields.get('date', '')[:10]}T00:00:00Z") or modified_at
    try:
        anchors = parse_anchors(json.loads(fields.get("anchors") or "[]"))
    except (ValueError, RecursionError) as error:
        raise DreamhooksError(
            f"{path} has anchors that cannot be read.",
            'Write them like [["src/cart.py", "total"]], with paths inside the checkout.',
        ) from error
    return Memory(
        shared_id(path),
        body,
        cast(Kind, kind),
        "repository",
        at,
        trust="confirmed",
        topic=redact(fields.get("topic", "")[:256]),
        pain=_score(fields.get("pain", "")),
        importance=_score(fields.get("importance", "")),
        home=path,
        mapped=bool(anchors),
        anchors=anchors,
        evidence=(Evidence("repository", 0, body[:MAX_QUOTE_CHARS], at, "code"),),
    )


def _score(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        return 5.0
    return min(max(number, 0.0), 10.0) if math.isfinite(number) else 5.0
