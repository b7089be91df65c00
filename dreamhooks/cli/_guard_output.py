"""How guards and their replays are printed."""

from typing import TYPE_CHECKING

from dreamhooks.cli._output import say, show, show_json, show_rows
from dreamhooks.core._clock import rfc3339
from dreamhooks.core._guard import Guard
from dreamhooks.core._memory import Memory
from dreamhooks.core._project import Project
from dreamhooks.core._wording import counted
from dreamhooks.store._deliveries import list_deliveries

if TYPE_CHECKING:
    from dreamhooks.sources.guards._replay import Replay


def show_guards(project: Project, guards: list[tuple[Memory, Guard]], as_json: bool) -> None:
    fired = [each.item for each in list_deliveries(project) if each.channel == "guard"] if guards else []
    if as_json:
        show_json({"guards": [guard_json(m.id, m.text, g) | {"fired": fired.count(m.id)} for m, g in guards]})
    elif not guards:
        say("There are no guards. Try `dreamhooks guard add pnpm, not npm`.")
    else:
        rows = []
        for memory, guard in guards:
            detail = f"{guard.meaning}; fired {counted(fired.count(memory.id), 'time')}"
            rows += [(memory.id, "paused" if guard.paused else "on", memory.text), ("", "", detail)]
        show_rows(rows)


def show_replay(replay: "Replay") -> None:
    show(replay.summary)
    for catch in replay.examples:
        show(f"  {catch.label}: {catch.call}")
    if more := len(replay.catches) - len(replay.examples):
        show(f"  … and {more:,} more with --json.")


def guard_json(memory_id: str | None, text: str, guard: Guard) -> dict[str, object]:
    return {
        "id": memory_id,
        "text": text,
        "mode": guard.mode,
        "paused": guard.paused,
        "patterns": guard.patterns,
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
        }
        for catch in sorted(replay.catches, key=lambda catch: catch.at)
    ]
    return {"sessions": replay.sessions, "calls": replay.calls, "stopped": stopped}
