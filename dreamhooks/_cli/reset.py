"""`reset`."""

import os
from typing import Annotated

import typer

from dreamhooks._cli.invocation import can_prompt, current_project, require_person
from dreamhooks._cli.output import AsJson, say, show, show_json
from dreamhooks._core.errors import UsageError
from dreamhooks._core.paths import data_dir, settings_file
from dreamhooks._core.plurals import counted
from dreamhooks._store.database import transaction
from dreamhooks._store.jobs import forget_progress
from dreamhooks._store.schema import changing_store
from dreamhooks._store.transcripts import rewind_transcripts

commands = typer.Typer()

_KEEPING_OUT = ("erased", "kept-out", "off")
_WARNING = "This erases the memories of all projects, your profile, settings and timer, and cannot be undone."


@commands.command()
def reset(
    everything: Annotated[
        bool, typer.Option("--everything", help="Erase all of dreamhooks' data instead.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --everything: do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Forget the progress, so that everything is mined again. The memories stay."""
    if everything:
        _erase(yes, as_json)
        return
    from dreamhooks._dreamer.lease import lease

    with lease(current_project(), patience=5), changing_store(current_project()) as db, transaction(db):
        jobs = forget_progress(db)
        rewind_transcripts(db)
    if as_json:
        show_json({"jobs": jobs})
    else:
        say(
            f"Reset {counted(jobs, 'finished step')}. The memories stay; the next dream pays for that work again."
        )


def _erase(is_confirmed: bool, as_json: bool) -> None:
    from dreamhooks._erasure.reset import erase_everything, withdraw_plugin_consent
    from dreamhooks._ui.launching import stop_server

    require_person("reset --everything")
    if not is_confirmed and not can_prompt():
        raise UsageError(_WARNING, "To go ahead: `dreamhooks reset --everything --yes`.")
    if not is_confirmed:
        typer.confirm(f"{_WARNING} Go ahead?", abort=True)
    stop_server()  # or an open page would write to the stores again
    places = erase_everything()
    had_consent = withdraw_plugin_consent()
    if as_json:
        show_json({"erased": places})
    else:
        show("Erased. Any .agent/ folders belong to your repositories, and stay.")
        show("Claude Code's transcripts stay too, so a dream that you start reads them again.")
        if kept := [name for name in _KEEPING_OUT if os.path.exists(os.path.join(data_dir(), name))]:
            show(f"To keep out what you kept out, {data_dir()} still has {', '.join(kept)}, with no words.")
        if had_consent:
            show(f"{settings_file()} now holds only `consent = false`, so that nothing is learned again.")
        show("To remove the plugin too: claude plugin uninstall dreamhooks")
