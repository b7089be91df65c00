"""`export`."""

from typing import Annotated, Literal

import typer

from dreamhooks._cli.invocation import SLASH, current_project, require_person
from dreamhooks._cli.output import AsJson, show, show_json
from dreamhooks._core.errors import UsageError
from dreamhooks._core.plurals import counted
from dreamhooks._store.memories import count_by_status, memories_with_status
from dreamhooks._store.schema import open_store

commands = typer.Typer()


@commands.command()
def export(
    file: Annotated[str, typer.Argument(help="Where to write. Without it, standard output.")] = "-",
    form: Annotated[
        Literal["jsonl", "markdown"] | None,
        typer.Option(
            "--format", case_sensitive=False, help="JSONL restores everything; a .md file gets Markdown."
        ),
    ] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Every project with its sessions, and your global memories and profile."),
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is not an export.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write this project's private memories as JSONL for `import`, or as Markdown for people."""
    from dreamhooks._exchange.export_format import save_export

    form = form or ("markdown" if file.lower().endswith((".md", ".markdown")) else "jsonl")
    if file == "-" and form == "jsonl" and SLASH.get():
        raise UsageError(
            "An export does not fit in the conversation.", "Try `dreamhooks export ~/memories.jsonl`."
        )
    if everything and form == "markdown":
        raise UsageError(
            "Only JSONL holds several projects.", "Try `dreamhooks export --all ~/memories.jsonl`."
        )
    if everything:
        from dreamhooks._exchange.moving import export_everything

        require_person("export --all", file)
        lines, count, sessions = export_everything()
    else:
        (lines, count), sessions = _of_project(form), 0
    if file == "-":
        show("\n".join(lines))
        return
    path = save_export(file, "\n".join((*lines, "")), force=force)
    if as_json:
        show_json({"path": path, "format": form, "memories": count})
    else:
        also = f" and {counted(sessions, 'session')}" * bool(sessions)
        show(f"Exported {counted(count, 'memory')}{also} to {path}.")


def _of_project(form: str) -> tuple[list[str], int]:
    from dreamhooks._exchange.export_format import as_markdown, export_lines

    project = current_project()
    with open_store(project) as db:
        db.execute("BEGIN")  # one snapshot, whatever a dream commits meanwhile
        counts = count_by_status(db)
        if form == "jsonl":
            return export_lines(db, project.name), sum(counts.values())
        return as_markdown(memories_with_status(db), project.name), counts.get("active", 0)
