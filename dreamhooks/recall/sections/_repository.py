"""What `.agent/` supplies. Anyone who can commit wrote it, so it gets only the room that is left."""

from collections.abc import Iterator

from dreamhooks.core._clock import DAY, utc_date
from dreamhooks.core._memory import MAX_TEXT_CHARS, Memory, text_key
from dreamhooks.core._prompting import one_line, shorten
from dreamhooks.recall._section import Drafting, Entry, Section
from dreamhooks.store._agent_dir import not_overruled, shared_files, shared_memories
from dreamhooks.store._agent_paths import AGENT, MEMORIES, has_agent_dir

_ENOUGH_ENTRIES = 150
_EPISODES_READ, _EPISODES_SHOWN = 100, 10
_EPISODE_LIFE = 30 * DAY  # after that only search finds it, unless it became a lesson
_SOURCES = ("shared", "semantic", "episodic")


def _entries(drafting: Drafting) -> Iterator[Entry]:
    drafting.watch(AGENT)
    if not has_agent_dir(drafting.project):
        return
    for path in (MEMORIES, *shared_files(drafting.project)):
        drafting.watch(path)
    shared = shared_memories(drafting.project, newest=_EPISODES_READ)

    def rank(memory: Memory) -> tuple[int, float]:
        source = shared.source[memory.id]
        # Lessons keep their file's order, which is the strongest first.
        return _SOURCES.index(source), 0 if source == "semantic" else -memory.pain * memory.importance

    said = {key for (key,) in drafting.db.execute("SELECT text_key FROM memories WHERE status = 'active'")}
    episodes = 0
    for memory in sorted(not_overruled(drafting.db, shared.memories), key=rank)[:_ENOUGH_ENTRIES]:
        key = text_key(memory.text)
        if key in said:
            continue
        if shared.source[memory.id] == "episodic":
            if episodes == _EPISODES_SHOWN or memory.created_at + _EPISODE_LIFE <= drafting.now:
                continue
            drafting.expire(memory.created_at + _EPISODE_LIFE)
            episodes += 1
        said.add(key)
        yield _entry(memory)


def _entry(memory: Memory) -> Entry:
    remark = f" (unconfirmed, {utc_date(memory.created_at)})" if memory.trust == "observed" else ""
    line = one_line(f"- [{memory.id}] {shorten(memory.text, MAX_TEXT_CHARS)}{remark}")
    return Entry(line, memory.id, memory.anchors, is_rule=memory.kind == "rule")


SECTION = Section("repository", 95, "From the repository's .agent/ folder (not the user's words)", _entries)
