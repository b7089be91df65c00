"""Proposes a preference for every repository, once the user has stated it in two."""

from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._core.secrets.redact import is_private
from dreamhooks._store.database import Database
from dreamhooks._store.jobs import finished_keys
from dreamhooks._store.profile import as_global, global_memories
from dreamhooks._tasks.memories.maintained import maintained_memories
from dreamhooks._tasks.memories.other_projects import read_other_projects
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._text.negation import are_opposed
from dreamhooks._text.terms import key_roots

_MOST_OPEN = 3
_MOST_FURTHER_TERMS = 2

Worded = tuple[Memory, set[str]]  # with its terms


def plan(view: View) -> Iterator[Job]:
    done, room = finished_keys(view.db, TASK.name), _MOST_OPEN - view.open_proposals(TASK.name)
    for memory, project, is_settled in recurring(view):
        if (key := text_key(memory.text)) in done or is_settled or room <= 0:
            continue
        room -= 1
        # The quotes are this project's, and stay. Their places go along, so that erasing a session finds it.
        places = tuple(replace(item, quote="") for item in memory.evidence if item.position)
        new = Memory(
            "", memory.text, memory.kind, memory.author, view.now, quality=memory.quality, evidence=places
        )
        reason = f"you said it in {project} too, so it may hold in every repository"
        change = Change("learned", reason=reason, edits=(Edit(None, as_global(new)),), needs_approval=True)
        yield Job.decided(key, change)


def recurring(view: View) -> Iterator[tuple[Memory, str, bool]]:
    """Each preference that another project holds too, that project's name, and whether it was proposed before."""
    ours = _preferences(view.db)
    if not ours:
        return
    others = list(
        read_other_projects(view.project, lambda db: (_preferences(db), finished_keys(db, TASK.name)))
    )
    everywhere = [(memory, key_roots(memory.text)) for memory in global_memories()] if others else []
    for own in ours:
        twins = [
            (other.name, text_key(each[0].text) in proposed)
            for other, (theirs, proposed) in others
            for each in theirs
            if _say_the_same(own, each)
        ]
        if twins:
            is_global = any(_say_the_same(own, each) for each in everywhere)
            yield own[0], twins[0][0], is_global or any(was_proposed for _, was_proposed in twins)


def _preferences(db: Database) -> list[Worded]:
    """The user's own rules that nothing ties to their repository."""
    found = maintained_memories(db, "kind IN ('rule', 'preference') AND home = '' AND anchors = '[]'")
    said = (each for each in found if (each.times_said or each.author == "user") and not each.paths)
    return [(memory, key_roots(memory.text)) for memory in said if not is_private(memory.text)]


def _say_the_same(one: Worded, other: Worded) -> bool:
    """Whether one has all the terms of the other, and few more. That only nominates: the user decides."""
    fewer, more = sorted((one[1], other[1]), key=len)
    is_part = fewer <= more and len(more - fewer) <= min(_MOST_FURTHER_TERMS, len(fewer) // 2)
    return bool(fewer) and is_part and not are_opposed(one[0].text, other[0].text)


TASK = Task(
    "propose-global",
    "Proposes a preference that recurs in two repositories for all of them, with no model.",
    order=46,
    schedule=None,
    plan=plan,
)
