"""The tools that find and open memories."""

from itertools import accumulate
from typing import TYPE_CHECKING

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import spell
from dreamhooks._mcp.tool import Block, Memories, Tool, json_block
from dreamhooks._text.prompting import shorten

if TYPE_CHECKING:
    from dreamhooks._core.memory import Memory
    from dreamhooks._search.period import Period
    from dreamhooks._search.searcher import Hit

_MOST_RESULTS = 100
_MAX_RESULTS_BYTES = 40_000  # Claude Code keeps a result of 25,000 tokens from the model
_MAX_CONTENT_CHARS = 4_096  # in a result; opening it gives the rest
_MOST_OF_RECORD = 3
_MOST_PROBLEMS = 5
_MOST_QUOTES = 20
_MOST_SESSIONS = 10


def _search_nodes(memories: Memories, query: str, k: int, since: str, until: str) -> list[Block]:
    from dreamhooks._search.period import Period

    searcher, period = memories.searcher, Period.of(since, until)
    results = [_result(hit) for hit in searcher.search(query, min(k, _MOST_RESULTS), period)]
    answer: dict[str, object] = {"results": results}
    if record := searcher.search_record(query, min(k, _MOST_OF_RECORD), period):
        answer["record"] = [found.as_json() for found in record]
    if not query.strip() or since or until:
        answer |= _sessions(memories, period, min(k, _MOST_SESSIONS))
    if searcher.problems:
        answer["problems"] = [spell(problem) for problem in searcher.problems[:_MOST_PROBLEMS]]
    if len((whole := json_block(answer))["text"].encode()) <= _MAX_RESULTS_BYTES:
        return [whole]
    sizes = accumulate(len(json_block(result)["text"].encode()) for result in results)
    fitting = sum(size <= _MAX_RESULTS_BYTES for size in sizes)
    if fitting < len(results):
        answer |= {"results": results[:fitting], "left_out": len(results) - fitting}
    return [json_block(answer)]


def _sessions(memories: Memories, period: "Period", most: int) -> dict[str, object]:
    from dreamhooks._search.recent import recent_sessions
    from dreamhooks._store.schema import open_store

    with open_store(memories.project) as db:
        found = [each.as_json() for each in recent_sessions(db, period, most + 1)]
    return {"sessions": found[:most], "has_earlier_sessions": len(found) > most} if found else {}


def _result(hit: "Hit") -> dict[str, object]:
    memory = hit.memory
    return {
        "score": hit.score,
        "bm25": hit.bm25,
        "salience": hit.salience,
        "source": hit.source,
        "content": shorten(memory.text, _MAX_CONTENT_CHARS),
        "metadata": {
            "timestamp_sec": int(memory.confirmed_at),
            "pain": memory.pain,
            "importance": memory.importance,
            "recurrence": hit.recurrence,
            "skill_action": memory.topic,
            "source_harness": _harness(memory),
        },
        **_standing(memory, hit.stale),
    }


def _harness(memory: "Memory") -> str:
    """The agent that wrote the memory.

    An appended or shared memory names its harness as the source of its first quote.
    """
    is_appended = memory.author in ("agent", "import") and memory.topic
    if memory.evidence and (is_appended or memory.author == "repository"):
        return memory.evidence[0].source
    return "dreamhooks"


def _standing(memory: "Memory", stale: str) -> dict[str, object]:
    return {
        "id": memory.id,
        "kind": memory.kind,
        "author": memory.author,
        "trust": memory.trust,
        "freshness": "stale" if stale else "fresh" if memory.anchors else "unanchored",
        **({"only_in": list(memory.paths)} if memory.paths else {}),
        **({"stale_because": stale} if stale else {}),
        **({"waits_until": memory.condition} if memory.kind == "note" and memory.condition else {}),
    }


def _open_memory(memories: Memories, id: str) -> list[Block]:
    from dreamhooks._freshness.freshness import Freshness
    from dreamhooks._search.record_search import open_entry
    from dreamhooks._store.schema import open_store
    from dreamhooks._team.sharing import as_overruled

    with open_store(memories.project) as db:
        if found := open_entry(db, id):
            return [json_block(found.as_json())]
        memory = as_overruled(db, memories.searcher.get(id))
    if memory.status == "forgotten":
        return [json_block({"id": memory.id, "status": memory.status})]
    evidence = [
        {"source": e.source, "line": e.position, "quote": e.quote, "voice": e.voice, "date": rfc3339(e.at)}
        for e in memory.evidence[-_MOST_QUOTES:]
    ]
    details = {
        **_standing(memory, Freshness(memories.project).problem(memory.anchors, memory.text)),
        "status": memory.status,
        "content": memory.text,
        "skill_action": memory.topic,
        "home": memory.home or None,
        "replaced_by": memory.replaced_by or None,
        "anchors": [anchor._asdict() for anchor in memory.anchors],
        "evidence": evidence,
    }
    return [json_block(details)]


SEARCH = Tool(
    "search_nodes",
    "Search this project's memory: rules, decisions and pitfalls from earlier sessions, other agents and the"
    " team, and the past conversations and commits behind them."
    " Use it before unfamiliar work and when an error puzzles you. An empty query lists sessions and their open work.",
    {
        "query": {"type": "string", "description": "Words, identifiers or an error message"},
        "k": {"type": "integer", "minimum": 0, "default": 5},
        "since": {"type": "string", "description": "7d or a date", "default": ""},
        "until": {"type": "string", "default": ""},
    },
    {"query": "flaky checkout test"},
    _search_nodes,
    effect="reads",
    is_always_loaded=True,
)
OPEN = Tool(
    "open_memory",
    "Read a memory whole, with its evidence, by an id from search or the brief.",
    {"id": {"type": "string"}},
    {"id": "7k2m9xq4"},
    _open_memory,
    effect="reads",
)
