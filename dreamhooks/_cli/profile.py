"""`profile`: reading and erasing what is known about how the user works."""

from typing import Annotated, Any

import typer

from dreamhooks._cli.invocation import current_project, require_person
from dreamhooks._cli.json_objects import memory_json
from dreamhooks._cli.output import AsJson, say, show, show_json
from dreamhooks._core.clock import utc_date
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import Memory, bare_id
from dreamhooks._core.plurals import counted
from dreamhooks._core.settings import load_settings
from dreamhooks._store.profile import (
    PROFILE_TASK,
    SESSIONS_NEEDED,
    is_collecting,
    open_user_wide,
    profile_entries,
)

commands = typer.Typer()
_profile = typer.Typer()
commands.add_typer(_profile, name="profile")

_SWITCH = f"dreamhooks config set tasks.{PROFILE_TASK}.schedule"
_HEADINGS = {
    "active": "Traits, for every project's brief:",
    "candidate": f"Observations, unused until {SESSIONS_NEEDED} sessions agree:",
    "replaced": "Earlier traits, no longer used:",
}


@_profile.callback(invoke_without_command=True)
def profile(context: typer.Context, as_json: AsJson = False) -> None:
    """Show your private profile and the words that it rests on, or erase it."""
    if context.invoked_subcommand:
        return
    with open_user_wide() as user:
        entries = {status: profile_entries(user, status) for status in _HEADINGS}
    collecting = is_collecting(load_settings(current_project()))
    if as_json:
        lists: dict[str, Any] = {
            name: [memory_json(entry, "") for entry in entries[status]]
            for name, status in (
                ("traits", "active"),
                ("observations", "candidate"),
                ("replaced", "replaced"),
            )
        }
        show_json({"collecting": collecting} | lists)
        return
    for status, heading in _HEADINGS.items():
        if entries[status]:
            show("\n".join([heading, *map(_described, entries[status]), ""]))
    if any(entries.values()):
        say("`dreamhooks profile erase ID` erases one, and `dreamhooks profile erase --all` everything.")
    else:
        show("Your profile is empty.")
    if not collecting:
        say(f'Nothing is being collected. `{_SWITCH} "0 3 * * *"` starts that.')


@_profile.command()
def erase(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or their starts.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every trait and observation.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase traits or observations from every project's history too. This cannot be undone."""
    from dreamhooks._erasure.profile import erase_profile

    if bool(ids) == everything:
        raise UsageError("Give either ids or --all.", "`dreamhooks profile` shows the ids.")
    require_person("profile", "erase", *(ids or ["--all"]))
    with open_user_wide() as user:
        entries = profile_entries(user)
    erasure = erase_profile([_resolve(entries, typed) for typed in ids] if ids else None)
    traits = sum(entry.status in ("active", "replaced") for entry in erasure.entries)
    observations = len(erasure.entries) - traits
    if as_json:
        show_json({"traits": traits, "observations": observations, "problems": erasure.problems})
    else:
        show(f"Erased {counted(traits, 'trait')} and {counted(observations, 'observation')}.")
        if is_collecting(load_settings(current_project())):
            say(f'New sessions are still observed. `{_SWITCH} ""` stops that.')
    if erasure.problems:
        raise DreamhooksError(
            f"Copies may remain. {' '.join(erasure.problems)}",
            "Mend that, then run `dreamhooks profile erase --all`.",
        )


def _described(entry: Memory) -> str:
    quotes = (f"      {utc_date(item.at)}  “{' '.join(item.quote.split())}”" for item in entry.evidence)
    return "\n".join([f"  {entry.id}  {entry.text} ({counted(entry.witnesses, 'session')})", *quotes])


def _resolve(entries: list[Memory], typed: str) -> str:
    prefix = bare_id(typed)
    found = [entry.id for entry in entries if prefix and entry.id.startswith(prefix)]
    if len(found) != 1:
        problem = "starts several ids" if found else "is no id"
        raise UsageError(f"{typed[:40]!r} {problem} in your profile.", "`dreamhooks profile` shows the ids.")
    return found[0]
