"""`brief`."""

from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_folder, current_project
from dreamhooks._cli.output import AsJson, show, show_json, warn
from dreamhooks._core.errors import UsageError
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft

commands = typer.Typer()


@commands.command()
def brief(
    max_bytes: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="0 means the client's cap.")
    ] = None,
    sections: Annotated[str, typer.Option(metavar="A,B", help="Only these sections.")] = "",
    as_json: AsJson = False,
) -> None:
    """Print what the next session will be told."""
    project = current_project()
    settings = load_settings(project)
    draft = load_draft(project, settings)
    known = list(dict.fromkeys(section[0] for section in draft["sections"]))
    wanted = [name.strip().lower() for name in sections.split(",") if name.strip()]
    if unknown := [name for name in wanted if name not in known]:
        raise UsageError(f"The brief has no section {unknown[0]!r}.", f"It has {', '.join(known)}.")
    made = Brief(
        project, settings["brief.max_bytes"] if max_bytes is None else max_bytes, current_folder()
    ).fill(draft, wanted)
    if as_json:
        sizes = {
            "bytes": len(made.text.encode()),
            "max_bytes": made.max_bytes,
            "sections": made.section_bytes,
        }
        show_json({"text": made.text, **sizes, "memories": made.shown, "withheld": made.withheld})
    elif made.text:
        show(made.text)
    elif not made.withheld and any(section[-1] for section in draft["sections"]):
        warn(f"No entry of those sections fits into {made.max_bytes:,} bytes.")
    elif not made.withheld:
        warn("The brief is empty. `dreamhooks dream` learns from your sessions.")
    if made.withheld and not as_json:
        warn(
            f"Withheld as stale: {', '.join(made.withheld)}. `dreamhooks run verify` checks each once, and"
            " `refresh-primers` the primers; `edit` or `forget` what they leave."
        )
