"""Printing. Stored text never reaches the terminal with its control characters."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from dreamhooks.core._errors import spell

if TYPE_CHECKING:
    from dreamhooks.dreamer._context import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
# For commands that take free text, in which a word may start with a dash.
FREE_TEXT = {"ignore_unknown_options": True}

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def show(text: str = "") -> None:
    print(printable(text))


def say(message: str) -> None:
    """For our own messages, whose commands are spelled for the place where they are read."""
    show(spell(message))


def warn(message: str) -> None:
    print(printable(spell(message)), file=sys.stderr)


def show_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    print(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def show_rows(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Aligned columns. In a terminal the last one wraps; in a pipe each row stays on its line."""
    table = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for *cells, last in table:
        lead = indent + "".join(cell.ljust(width + 2) for cell, width in zip(cells, widths, strict=False))
        if sys.stdout.isatty():
            room = max(24, shutil.get_terminal_size().columns - len(lead))
            lines = textwrap.wrap(last, room, break_long_words=False, break_on_hyphens=False)
            last = f"\n{' ' * len(lead)}".join(lines)
        show((lead + last).rstrip())


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        row = bar.add_task("starting", total=None)
        yield lambda label, done, total: bar.update(row, description=label, completed=done, total=total)
