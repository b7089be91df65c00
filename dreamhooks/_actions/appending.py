"""An agent's own learning goes to `.agent/` where that exists, else to the private store."""

from dataclasses import replace
from typing import NamedTuple

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.editing import storable
from dreamhooks._actions.submit import foresee, submit
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Anchor, Evidence, Memory, memory_id
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import is_private
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._store.memories import get_memory
from dreamhooks._store.schema import open_store
from dreamhooks._team.episode_log import Event
from dreamhooks._team.log_append import append_event
from dreamhooks._team.paths import has_agent_dir
from dreamhooks._team.portable_paths import with_portable_paths
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

_QUALITY = 0.6
_AGENT = Actor("agent", "append_node")


class Receipt(NamedTuple):
    id: str
    at: float
    deduplicated: bool
    cautions: list[str]
    proposal: int = 0  # under `review_everything`; nothing is stored until the user approves it


def append_learning(project: Project, event: Event, key: str) -> Receipt:
    """Stores an event and returns its receipt.

    The event's content is redacted already. It is on disk when this returns.
    """
    private_id = memory_id("append", key or event.id, event.content)
    anchors = AnchorFinder(project).find(event.content)
    if not has_agent_dir(project):
        return _append_privately(project, _as_memory(private_id, event, anchors))
    event = event._replace(content=with_portable_paths(project, event.content))
    new = _as_memory(private_id, event, anchors)
    verdict, cautions = foresee(project, Change("appended", edits=(Edit(None, new),)), _AGENT)
    with open_store(project) as db:
        is_retry = get_memory(db, private_id) is not None  # of what was appended before the folder existed
    if is_retry or verdict.action == "propose":  # the log is never rewritten, so nothing can wait in it
        return _append_privately(project, new)
    public = tuple(anchor for anchor in anchors if not is_private(" ".join(anchor)))
    stored, was_there = append_event(project, event, public)
    return Receipt(stored.id, stored.at, was_there, cautions)


def _append_privately(project: Project, new: Memory) -> Receipt:
    new = replace(new, text=storable(new.text))
    submitted = submit(project, [Change("appended", edits=(Edit(None, new),))], _AGENT)
    outcome = submitted.sole_outcome()
    stored, was_there = outcome.memory, outcome.action == "unchanged"
    return Receipt(stored.id, stored.created_at, was_there, submitted.cautions, outcome.proposal)


def _as_memory(new_id: str, event: Event, anchors: tuple[Anchor, ...]) -> Memory:
    text = event.content.strip().encode("utf-8", "replace").decode().replace("\0", "")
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
