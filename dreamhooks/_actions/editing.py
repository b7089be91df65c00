"""What a person, or an agent on their behalf, does to memories directly. Each action is a run that can be undone."""

import os
from collections.abc import Sequence
from dataclasses import replace

from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import (
    FORGOTTEN_MARKER,
    MAX_TEXT_CHARS,
    Evidence,
    Kind,
    Memory,
    memory_id,
)
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memory, same_text, unused_id
from dreamhooks._store.writer import apply_as_run, apply_edits_as_run, writing
from dreamhooks._team.paths import MEMORIES
from dreamhooks._team.sharing import marker_of, overruling, rewording, sharing
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

_AGENT_QUALITY, _FACT_QUALITY, _RULE_QUALITY = 0.6, 0.9, 1.0


def storable(text: str) -> str:
    text = text.encode("utf-8", "replace").decode().replace("\0", "").replace("\r\n", "\n").strip()
    if not text:
        raise UsageError("There is no text to store.", "Try `dreamhooks remember Prices are integer cents`.")
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(
            f"That is {len(text):,} characters, and a memory holds {MAX_TEXT_CHARS:,}.",
            "Split it into several.",
        )
    if not (text := redact(text).strip()):
        raise UsageError(
            "The text is all marked private, so nothing was saved.", "Leave the tags out to save it."
        )
    return text


def evidence_of_command(command: str, text: str, *, by_user: bool) -> Evidence:
    session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    return Evidence(command, 0, text[:MAX_QUOTE_CHARS], now(), "user" if by_user else "agent", session)


def remember(db: Database, project: Project, text: str, *, by_user: bool, kind: Kind | None = None) -> Memory:
    text = storable(text)
    kind = kind or ("rule" if is_instruction(text) else "fact")
    anchors = AnchorFinder(project).find(text)
    said = evidence_of_command("remember", text, by_user=by_user)
    new = Memory(
        unused_id(db, text),
        text,
        kind,
        "user" if by_user else "agent",
        said.at,
        trust="approved" if by_user else "observed",
        quality=(_RULE_QUALITY if kind == "rule" else _FACT_QUALITY) if by_user else _AGENT_QUALITY,
        mapped=bool(anchors),
        anchors=anchors,
        evidence=(said,),
    )
    with writing(db):
        twin = min(same_text(db, text), key=lambda memory: memory.status != "active", default=None)
        if twin and not by_user:
            if twin.status == "active":
                return twin
            raise DreamhooksError(
                f"That is memory {twin.id}, which is {twin.status}.",
                f"The user can bring it back with `dreamhooks restore {twin.id}`.",
            )
        if twin:
            earlier = tuple(item for item in twin.evidence if item.source != said.source)
            new = replace(new, id=twin.id, pinned=twin.pinned, topic=twin.topic, evidence=(*earlier, said))
            new = replace(new, checks=twin.checks if twin.may_guard else ())
        apply_as_run(db, "remember", [Change("remembered", edits=(Edit(twin, new),))])
    return new


def reword(db: Database, project: Project, memory: Memory, text: str) -> Memory:
    """A shared memory's own file is rewritten. The log is a record, so the new words become a private memory."""
    text = storable(text)
    anchors = AnchorFinder(project).find(text)
    said = Evidence("edit", 0, text[:MAX_QUOTE_CHARS], now())
    after = replace(
        memory.with_evidence([said]), text=text, trust="approved", anchors=anchors, mapped=bool(anchors)
    )
    if memory.author != "repository":
        change = Change("edited", edits=(Edit(memory, after),))
    elif memory.home.startswith(MEMORIES) and not get_memory(db, memory.id):
        change = Change("edited", files=(rewording(project, memory, after),), subject=text)
    else:
        own = memory_id(memory.id, os.urandom(8))
        after = replace(after, id=own, author="user", status="active", home="", quality=_FACT_QUALITY)
        change = Change("edited", edits=(Edit(None, after), overruling(db, memory, "archived")))
    apply_as_run(db, "edit", [change])
    return after


def share(db: Database, project: Project, memories: Sequence[Memory]) -> list[Memory]:
    """Returns what is left of each in the private store: a pointer to its file, and its quotes."""
    changes = [sharing(project, memory) for memory in {memory.id: memory for memory in memories}.values()]
    apply_as_run(db, "share", changes)
    return [change.edits[0].memory for change in changes]


def forget(db: Database, memories: Sequence[Memory]) -> None:
    """The memory stays as a marker, so that it is not learned again."""
    edits = (
        overruling(db, memory, "forgotten")
        if memory.author == "repository"
        else revise(memory, status="forgotten")
        for memory in memories
    )
    apply_edits_as_run(db, "forget", "forgot", edits)


def restore(db: Database, memories: Sequence[Memory]) -> None:
    """It is then the user's, or the next clean-up would take it away again. A shared one only loses its marker."""
    if blank := next((memory for memory in memories if FORGOTTEN_MARKER.fullmatch(memory.text)), None):
        raise DreamhooksError(
            f"The words of {blank.id} were erased, or left out of an export.", "Use `dreamhooks remember`."
        )
    markers = (marker_of(db, memory) for memory in memories if memory.author == "repository")
    edits = [Edit(marker, None) for marker in markers if marker] + [
        revise(memory, status="active", replaced_by="", trust="approved", home=_unshared(memory.home))
        for memory in memories
        if memory.author != "repository"
    ]
    apply_edits_as_run(db, "restore", "restored", edits)


def pin(db: Database, memories: Sequence[Memory], pinned: bool) -> None:
    for memory in memories:
        if memory.author == "repository":
            raise DreamhooksError(
                f"Memory {memory.id} is the repository's, and only your own can be pinned.",
                "`dreamhooks remember TEXT` makes it yours.",
            )
    edits = (revise(memory, pinned=pinned) for memory in memories)
    apply_edits_as_run(db, "pin", "pinned" if pinned else "unpinned", edits)


def _unshared(home: str) -> str:
    return "" if home.startswith(MEMORIES) else home
