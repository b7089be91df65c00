"""`doctor`."""

from typing import Annotated

import typer

from dreamhooks.cli._invocation import current_project
from dreamhooks.cli._output import AsJson, show_json, show_rows
from dreamhooks.core._errors import spell

commands = typer.Typer()


@commands.command()
def doctor(
    repair: Annotated[
        bool, typer.Option("--repair", help="Replace a damaged store; the file is kept.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the interpreter, the settings, the stores, the hooks and the model."""
    from dreamhooks.dreamer._checkup import check_everything

    findings = [
        finding._replace(detail=spell(finding.detail))
        for finding in check_everything(current_project(), repair)
    ]
    is_well = all(finding.state != "fail" for finding in findings)
    if as_json:
        show_json({"ok": is_well, "checks": [finding._asdict() for finding in findings]})
    else:
        show_rows(findings)
    if not is_well:
        raise typer.Exit(1)
