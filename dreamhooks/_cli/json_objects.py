"""The JSON objects that commands print. Their keys are a promise: add, but never rename or remove."""

from typing import TYPE_CHECKING, Any

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import spell
from dreamhooks._core.memory import Memory
from dreamhooks._store.deliverable import GLOBAL_HOME

if TYPE_CHECKING:
    from dreamhooks._guards.guard import Guard
    from dreamhooks._guards.replay import Replay
    from dreamhooks._store.ledger import LedgerEntry, Run


def memory_json(memory: Memory, stale: str) -> dict[str, Any]:
    return {
        "id": memory.id,
        "text": memory.text,
        "kind": memory.kind,
        "trust": memory.trust,
        "status": memory.status,
        "freshness": "stale" if stale else "fresh" if memory.anchors else "unanchored",
        "stale_because": stale or None,
        "topic": memory.topic,
        "author": memory.author,
        "quality": memory.quality,
        "pain": memory.pain,
        "importance": memory.importance,
        "scope": memory.scope,
        "shareable": memory.shareable,
        "pinned": memory.pinned,
        **reach_json(memory),
        "home": memory.home or None,
        "replaced_by": memory.replaced_by or None,
        "created_at": rfc3339(memory.created_at),
        "confirmed_at": rfc3339(memory.confirmed_at),
        "witnesses": memory.witnesses,
        "anchors": [anchor._asdict() for anchor in memory.anchors],
        "evidence": [
            {
                "source": e.source,
                "line": e.position,
                "quote": e.quote,
                "voice": e.voice,
                "date": rfc3339(e.at),
            }
            for e in memory.evidence
        ],
    }


def reach_json(memory: Memory) -> dict[str, Any]:
    return {"global": memory.home == GLOBAL_HOME, "paths": list(memory.paths)}


def run_json(run: "Run") -> dict[str, Any]:
    return {
        "run": run.id,
        "trigger": run.trigger,
        "state": run.state,
        "started_at": rfc3339(run.started_at),
        "problem": spell(run.problem) or None,
        "undone": run.undone_by is not None,
    }


def change_json(entry: "LedgerEntry") -> dict[str, Any]:
    change = entry.change
    return {
        "run": entry.run,
        "task": entry.task,
        "verb": change.verb,
        "text": change.summary,
        "reason": change.reason,
        "memories": [edit.memory.id for edit in change.edits],
        "files": [file.path for file in change.files],
        "citations": [{"source": item.source, "quote": item.quote} for item in change.citations],
    }


def guard_json(memory_id: str | None, text: str, guard: "Guard") -> dict[str, object]:
    return {
        "id": memory_id,
        "text": text,
        "mode": guard.mode,
        "paused": guard.paused,
        "patterns": guard.patterns,
        "checks": [{"when": part.patterns, **part.conditions, "do": part.mode} for part in guard.parts],
    }


def replay_json(replay: "Replay") -> dict[str, object]:
    stopped = [
        {
            "call": catch.call,
            "session": catch.session,
            "line": catch.line,
            "date": rfc3339(catch.at),
            "reaction": catch.reaction,
            "false_alarm": catch.is_false_alarm,
            "missing": catch.missing,
        }
        for catch in sorted(replay.catches, key=lambda catch: catch.at)
    ]
    counts = ("sessions", "calls", "turns", "occasions", "broken", "ordered")
    return {name: getattr(replay, name) for name in counts} | {"stopped": stopped}
