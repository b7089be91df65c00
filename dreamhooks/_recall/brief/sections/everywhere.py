"""The memories of the user-wide store, apart from the profile."""

from collections.abc import Iterator

from dreamhooks._core.memory import text_key
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._recall.brief.user_wide import read_user_wide
from dreamhooks._store.deliverable import CONFINED, DELIVERABLE, PROFILE_HOME
from dreamhooks._store.memories import select_memories
from dreamhooks._text.prompting import one_line

_SHARE = 1 / 4  # of the brief, so that they cannot crowd out the project's own
_BEST = f"""WHERE {DELIVERABLE} AND home != ? AND trust != 'observed'
    ORDER BY pinned DESC, quality DESC, confirmed_at DESC, id LIMIT 100"""
_HELD_HERE = f"""SELECT 1 FROM memories WHERE text_key = ? AND +status = 'active' AND trust != 'observed'
    AND kind IN ('rule', 'preference') AND NOT {CONFINED}"""


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    room = _SHARE * drafting.max_bytes
    for memory in read_user_wide(drafting, lambda db: select_memories(db, _BEST, (PROFILE_HOME,))):
        line = one_line(f"- [{memory.id}] {memory.text}")
        is_held_here = drafting.db.execute(_HELD_HERE, (text_key(memory.text),)).fetchone()
        if not is_held_here and (size := len(line.encode()) + 1) <= room:
            room -= size
            drafting.given_globally.add(text_key(memory.text))
            yield BriefEntry(line, memory.id, is_rule=memory.kind == "rule")


SECTION = Section("everywhere", 16, "What this user wants in every repository", _entries)
