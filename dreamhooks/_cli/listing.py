"""How `list` and `search` print memories."""

from typing import Annotated

import typer

from dreamhooks._cli.json_objects import memory_json
from dreamhooks._cli.output import say, show_json, show_rows, warn
from dreamhooks._core.memory import Memory
from dreamhooks._core.plurals import counted
from dreamhooks._store.profile import is_global
from dreamhooks._team.paths import AGENT

Since = Annotated[str, typer.Option(metavar="TIME", help="Like 24h, 7d or 2026-03-01.", show_default=False)]
Until = Annotated[
    str, typer.Option(metavar="TIME", help="The same. A date includes its day.", show_default=False)
]
MOST_ROWS = 10**9
_MOST_WARNINGS = 5


def show_memories(checked: list[tuple[Memory, str]], as_json: bool, when_empty: str) -> None:
    """Prints the memories, each with why it is stale."""
    if as_json:
        show_json({"memories": [listed_json(*pair) for pair in checked]})
    elif not checked:
        say(when_empty)
    else:
        show_rows(_as_row(*pair) for pair in checked)


def listed_json(memory: Memory, stale: str) -> dict[str, object]:
    return memory_json(memory, stale) | {"waits_until": awaited(memory) or None}


def awaited(memory: Memory) -> str:
    return memory.condition if memory.kind == "note" else ""


def _as_row(memory: Memory, stale: str) -> tuple[str, ...]:
    standing = memory.status if memory.status != "active" else "waiting" if awaited(memory) else memory.trust
    marks = {"until": awaited(memory), "stale": stale, "from": memory.author == "repository" and AGENT}
    marks |= {"in": "every repository" if is_global(memory) else ", ".join(memory.paths)}
    text = memory.text + "".join(f" [{name}: {mark}]" for name, mark in marks.items() if mark)
    return (memory.id, memory.kind, standing, text)


def warn_of(problems: list[str]) -> None:
    for problem in problems[:_MOST_WARNINGS]:
        warn(problem)
    if rest := problems[_MOST_WARNINGS:]:
        warn(f"And {counted(len(rest), 'more problem')}.")
