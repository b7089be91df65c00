"""`mural`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.output import AsJson, say, show, show_json
from dreamhooks._core.errors import UsageError, spell
from dreamhooks._core.extras import require_extra
from dreamhooks._core.files import replace_file
from dreamhooks._core.plurals import counted
from dreamhooks._core.settings import load_settings
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._text.prompting import one_line

commands = typer.Typer()

_OFF = "The mural is off. `dreamhooks config set mural.enabled true` turns it on."
_EMPTY = "The brief leaves out no fresh memory, so there is no mural."


@commands.command()
def mural(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to save the PNG, instead of the cache.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Draw the memories that the brief has no room for."""
    result = _make(output)
    if as_json:
        show_json(result | {"message": spell(result["message"])})
        return
    say(result["message"])
    for line in result["as_text"]:
        show(line)
    if result["path"]:
        show(result["path"])


def _make(output: Path | None) -> dict[str, Any]:
    from dreamhooks._reports.mural import compose, draw, left_out_captions

    project = current_project()
    settings = load_settings(project)
    captions = left_out_captions(project, settings) if settings["mural.enabled"] else []
    made = compose(captions)
    result: dict[str, Any] = {
        "path": None,
        "memories": [caption.memory for caption in made.drawn],
        "as_text": [one_line(caption.line) for caption in made.as_text],
    }
    if not captions:
        return result | {"message": _EMPTY if settings["mural.enabled"] else _OFF}
    remarks = []
    if made.drawn:
        require_extra("mural")
        picture = draw(made.drawn)
        path = _save(picture.png, output or Path(project.state_path("cache", "mural.png")))
        text_tokens = estimate_tokens("\n".join(caption.line for caption in made.drawn))
        result |= {"path": path, "width": picture.width, "height": picture.height}
        result |= {"tokens": picture.tokens, "text_tokens": text_tokens}
        remarks.append(
            f"The mural shows {counted(len(made.drawn), 'memory')} in {picture.tokens:,} tokens"
            f" (as text, an estimated {text_tokens:,})."
        )
    if made.as_text:
        remarks.append(f"Its font cannot show {counted(len(made.as_text), 'memory')}, given as text.")
    if len(captions) > len(made.drawn) + len(made.as_text):
        remarks.append("There are more than it holds; `dreamhooks search` finds them.")
    return result | {"message": " ".join(remarks)}


def _save(png: bytes, output: Path) -> str:
    path = os.path.realpath(os.path.expanduser(output))
    if os.path.exists(path) and not _is_replaceable(path):
        raise UsageError(f"{path} exists and is not a PNG file.", "Name another file with --output.")
    replace_file(path, png, durable=False)
    return path


def _is_replaceable(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) in (b"\x89PNG", b"")
