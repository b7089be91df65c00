"""An agent's own learning goes to `.agent/` where that exists, else to the private store."""

from typing import NamedTuple

from dreamhooks._actions.editing import storable
from dreamhooks._core.change import Edit
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Anchor, Evidence, Memory, memory_id
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import is_private
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._store.database import Database
from dreamhooks._store.memories import follow_merges, get_memory, same_text
from dreamhooks._store.schema import open_store
from dreamhooks._store.writer import apply_edits_as_run, writing
from dreamhooks._team.episode_log import Event
from dreamhooks._team.log_append import append_event
from dreamhooks._team.paths import has_agent_dir
from dreamhooks._team.portable_paths import with_portable_paths
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

_QUALITY = 0.6
_PATIENCE_SECONDS = 30  # as for the log: SQLite serves waiting writers in no order


class Receipt(NamedTuple):
    id: str
    at: float
    deduplicated: bool


def append_learning(project: Project, event: Event, key: str) -> Receipt:
    """The event's content is redacted already. It is on disk when this returns."""
    private_id = memory_id("append", key or event.id, event.content)
    anchors = AnchorFinder(project).find(event.content)
    if not has_agent_dir(project):
        return _append_privately(project, _as_memory(private_id, event, anchors))
    event = event._replace(content=with_portable_paths(project, event.content))
    with open_store(project) as db:
        _refuse_forgotten(db, event.content)
        if earlier := get_memory(db, private_id):  # appended before the folder existed
            return Receipt(earlier.id, earlier.created_at, True)
    public = tuple(anchor for anchor in anchors if not is_private(" ".join(anchor)))
    stored, was_there = append_event(project, event, public)
    return Receipt(stored.id, stored.at, was_there)


def _append_privately(project: Project, new: Memory) -> Receipt:
    with open_store(project, write=True, patience=_PATIENCE_SECONDS) as db, writing(db):
        _refuse_forgotten(db, new.text)
        twins = (memory for memory in same_text(db, new.text) if memory.status == "active")
        if earlier := get_memory(db, new.id) or next(twins, None):
            return Receipt(follow_merges(db, earlier).id, earlier.created_at, True)
        apply_edits_as_run(db, "append_node", "appended", [Edit(None, new)])
    return Receipt(new.id, new.created_at, False)


def _refuse_forgotten(db: Database, text: str) -> None:
    twins = same_text(db, text)
    retired = [memory for memory in twins if memory.status in ("forgotten", "archived", "replaced")]
    if retired and not any(memory.status == "active" for memory in twins):
        raise DreamhooksError(
            f"That is memory {retired[0].id}, which is {retired[0].status}, so it was not stored.",
            f"The user can bring it back with `dreamhooks restore {retired[0].id}`.",
        )


def _as_memory(new_id: str, event: Event, anchors: tuple[Anchor, ...]) -> Memory:
    text = storable(event.content)
    return Memory(
        new_id,
        text,
        "fact",
        "agent",
        event.at,
        topic=event.skill_action,
        quality=_QUALITY,
        pain=event.pain,
        importance=event.importance,
        mapped=bool(anchors),
        anchors=anchors,
        evidence=(Evidence(event.source_harness, 0, text[:MAX_QUOTE_CHARS], event.at, "agent"),),
    )
