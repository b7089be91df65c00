"""Printing: messages, rows, JSON and progress."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from dreamhooks._core.errors import spell
from dreamhooks._core.printable import CONTROL, printable

if TYPE_CHECKING:
    from dreamhooks._dreamer.context import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
# For commands that take free text, in which a word may start with a dash.
FREE_TEXT = {"ignore_unknown_options": True}

# A command of ours stays on one line, so that it can be copied.
_WORD = re.compile(r"(?:`(?:\S*dreamhooks|/dream|/ctx-dream) [^`]*`|\S)+")
_NARROWEST_COLUMN = 24


def show(text: str = "") -> None:
    print(printable(text))


def say(message: str) -> None:
    """Prints one of our own messages, with its commands spelled for the place where they are read."""
    show_prose(spell(message))


def show_prose(text: str) -> None:
    """Prints prose. In a terminal, its lines break between words."""
    show(_for_screen(text, sys.stdout))


def warn(message: str) -> None:
    print(printable(_for_screen(spell(message), sys.stderr)), file=sys.stderr)


def show_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    print(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def show_rows(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Prints aligned columns. In a terminal the last one wraps; in a pipe each row stays on its line."""
    table = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = []
    for *cells, last in table:
        lead = indent + "".join(cell.ljust(width + 2) for cell, width in zip(cells, widths, strict=False))
        room = columns - len(lead)
        if len(last) <= room:
            lines.append((lead + last).rstrip())
        elif room >= _NARROWEST_COLUMN:
            lines.append(lead + f"\n{' ' * len(lead)}".join(_wrapped(last, room)))
        else:
            lines.append(_for_screen(f"{lead.rstrip()}\n{indent}    {last}", sys.stdout))
    if lines:
        show("\n".join(lines))


def _for_screen(text: str, stream: TextIO) -> str:
    if not stream.isatty():
        return text
    columns = shutil.get_terminal_size().columns
    lines = []
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip(" ")))
        parts = [line.lstrip(" ")] if len(line) <= columns else _wrapped(line, columns - len(indent))
        lines += [indent + part for part in parts]
    return "\n".join(lines)


def _wrapped(text: str, room: int) -> list[str]:
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and len(lines[-1]) + len(word) < room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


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
