"""`audit`."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from dreamhooks._cli.guard_input import compile_rules
from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.json_objects import guard_json, replay_json
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows, warn
from dreamhooks._core.clock import rfc3339, utc_date
from dreamhooks._core.plurals import counted
from dreamhooks._core.settings import load_settings
from dreamhooks._store.schema import open_store
from dreamhooks._text.prompting import abridged, one_line, shorten

if TYPE_CHECKING:
    from dreamhooks._guards.replay import Replay
    from dreamhooks._reports.audit import Row

commands = typer.Typer()

_MOST_ROWS, _MOST_SESSIONS, _TEXT_CHARS = 10, 3, 160


@commands.command()
def audit(as_json: AsJson = False) -> None:
    """Show the rules in CLAUDE.md and its kin, and how often the agent broke each. A model reads each rule once."""
    from dreamhooks._reports import audit as auditing
    from dreamhooks._sources.written.written import written_entries

    project = current_project()
    settings = load_settings(project)
    written = written_entries(project, settings)
    if why := compile_rules(auditing.worth_compiling(written), "audit"):
        written.problems.append(f"Where no model read a rule, only a plain ban is checked. {why}")
    with open_store(project) as db:
        rows = auditing.audit(db, project, settings, written)
    if as_json:
        show_json({"rules": [_json(row) for row in rows], "problems": written.problems})
        return
    if rows:
        _show(rows)
    else:
        show("There are no rules in CLAUDE.md, AGENTS.md, .claude/rules or auto memory.")
    for problem in written.problems:
        warn(problem)


def _show(rows: "list[Row]") -> None:
    checked = [(row, row.replay) for row in rows if row.replay]
    broken = [(row, replay) for row, replay in checked if replay.broken]
    sessions = (
        f" In {counted(checked[0][1].sessions, 'past session')} the agent broke {len(broken)}."
        if checked
        else ""
    )
    show(f"Of {counted(len(rows), 'written rule')}, {len(checked)} can be checked.{sessions}")
    for row, replay in broken[:_MOST_ROWS]:
        _show_broken(row, replay)
    rest = [*broken[_MOST_ROWS:], *(pair for pair in checked if not pair[1].broken)]
    _section("Also checked", [(row.entry.place, _tally(replay), _text(row)) for row, replay in rest])
    outdated = [(row.entry.place, f"{', '.join(row.gone)} is gone", _text(row)) for row in rows if row.gone]
    _section("Outdated by the code", outdated)
    unloaded = Counter(row.entry.name for row in rows if row.entry.loading == "never")
    _section(
        "Never loaded by Claude Code", [(name, counted(times, "rule")) for name, times in unloaded.items()]
    )
    if checked:
        say("\n`dreamhooks guard add FILE:LINE` makes a checked rule a guard. `--json` lists every rule.")


def _show_broken(row: "Row", replay: "Replay") -> None:
    assert row.guard
    show(f"\n{row.entry.place}  {_text(row)}")
    show(f"  It was {_tally(replay)} since {utc_date(row.written_at)}.")
    show(f"  The check {row.guard.meaning}.")
    latest = {catch.session: catch for catch in sorted(replay.catches, key=lambda catch: catch.at)}
    for catch in list(latest.values())[-_MOST_SESSIONS:]:
        show(
            f"  {utc_date(catch.at)}, session {catch.session[:8]} line {catch.line}: {shorten(catch.call, 70)}"
        )
    if row.is_guarded:
        show("  It has a guard.")
    else:
        caution = ", though it would nearly always fire" * replay.nearly_always_fires
        say(f"  `dreamhooks guard add {shlex.quote(row.entry.place)}` makes it a guard{caution}.")


def _section(title: str, rows: Sequence[tuple[str, ...]]) -> None:
    if rows:
        show(f"\n{title}")
        show_rows(rows[: 2 * _MOST_ROWS], "  ")
    if rows[2 * _MOST_ROWS :]:
        show(f"  … and {len(rows) - 2 * _MOST_ROWS:,} more with --json.")


def _tally(replay: "Replay") -> str:
    if not replay.has_conditions:
        return f"broken {counted(replay.broken, 'time')}"
    return f"broken on {replay.broken:,} of {counted(replay.occasions, 'occasion')}"


def _text(row: "Row") -> str:
    return f"{abridged(one_line(row.lead), _TEXT_CHARS)} {shorten(one_line(row.entry.text), _TEXT_CHARS)}".strip()


def _json(row: "Row") -> dict[str, object]:
    replay = row.replay
    return {
        "place": row.entry.place,
        "text": row.entry.text,
        "written": rfc3339(row.written_at),
        "loading": row.entry.loading,
        "outdated": row.gone,
        "checkable": row.guard is not None,
        "guarded": row.is_guarded,
        "checks": guard_json(None, row.rule, row.guard)["checks"] if row.guard else [],
        "occasions": replay and replay.occasions,
        "broken": replay and replay.broken,
        "broken_before_written": replay and replay.earlier,
        "sessions": sorted({catch.session for catch in replay.catches}) if replay else [],
        "replay": replay and replay_json(replay),
    }
