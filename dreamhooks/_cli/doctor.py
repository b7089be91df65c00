"""`doctor`."""

import os
import shlex
from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.output import AsJson, show, show_json, show_rows
from dreamhooks._core.errors import spell

commands = typer.Typer()


@commands.command()
def doctor(
    repair: Annotated[
        bool, typer.Option("--repair", help="Restore a damaged store; follow a moved repository.")
    ] = False,
    relink: Annotated[
        str, typer.Option(metavar="OLD", help="Take the store that this folder left behind.")
    ] = "",
    launcher: Annotated[
        bool, typer.Option("--launcher", help="Make a launcher that survives updates.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the interpreter, the stores, the hooks and the login."""
    from dreamhooks._setup import doctor as doctor_module
    from dreamhooks._setup import relinking
    from dreamhooks._store.origin import earlier_store

    project = current_project()
    if relink or launcher:
        done = relinking.relink(project, earlier_store(project, relink)) if relink else _make_launcher()
        if not as_json:
            show(done)
            return
    findings = doctor_module.check_everything(project, repair)
    findings = [each._replace(detail=spell(each.detail)) for each in findings]
    is_well = all(finding.state != "fail" for finding in findings)
    if as_json:
        show_json({"ok": is_well, "checks": [finding._asdict() for finding in findings]})
    else:
        show_rows(findings)
    if not is_well:
        raise typer.Exit(1)


def _make_launcher() -> str:
    from dreamhooks._core.stable_launcher import install_stable_launcher

    path = install_stable_launcher()
    export = f'export PATH={shlex.quote(os.path.dirname(path))}:"$PATH"'
    return f"{path} runs whichever version is installed. For a terminal, add to your shell's profile:\n  {export}"
