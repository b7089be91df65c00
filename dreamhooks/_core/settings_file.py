"""Reads config.toml."""

import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.setting_check import checked_value, normal_key
from dreamhooks._core.text_files import read_text

Table = dict[str, Any]

MAX_SETTINGS_BYTES = 1_000_000
MAX_LINE_CHARS = 4_000  # tomllib's work grows with the square of a dotted key
_SLIPS = {
    "\u00a0": "It holds a no-break space.",
    "[“”‘’]": "It holds curly quotes.",
    "```": "It holds a Markdown fence.",
    r'"[^"]*\\': "Put a path with backslashes in single quotes.",
    r"(?i)=\s*(?:true|false|yes|no|on|off)\s*(?:#|$)": "Write true or false, in lower case.",
    r"=\s*\$?\d+[, ]\d|=\s*\$\d": "Write a number like 500000 or 1.5.",
    r"=\s*[A-Za-z~/*]": "Put text in quotes.",
}


def read_settings(path: str, project: Project) -> tuple[dict[str, Any], dict[str, str]]:
    """The valid choices for this project, and a message for each faulty one."""
    try:
        return _choices(parse_settings(path), path, project)
    except DreamhooksError as error:
        return {}, {"": str(error)}
    except (ValueError, RecursionError):
        return {}, {"": f"{path} holds a key or a value that cannot be read. Mend it, or move the file away."}


def parse_settings(path: str) -> Table:
    saved = read_text(path, MAX_SETTINGS_BYTES)
    lines = saved.text.split("\n") if saved else []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARS:
            raise DreamhooksError(
                f"Line {number} of {path} is over the limit of {MAX_LINE_CHARS:,} characters.", "Split it."
            )
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = lines[int(at[1]) - 1 if at else -1]
        cause = next((f" {hint}" for slip, hint in _SLIPS.items() if re.search(slip, line)), "")
        raise DreamhooksError(
            f"{path} is not valid TOML: {error}.{cause}", "Mend that line, or move the file away."
        ) from error


def project_tables(document: Table) -> Iterator[tuple[str, Table]]:
    """Each [projects."folder"] table, with the folder as it is written."""
    for name, tables in document.items():
        if _holds_projects(name, tables):
            yield from tables.items()


def names_project(folder: str, project: Project) -> bool:
    folder = os.path.expanduser(folder)
    return (
        os.path.isabs(folder) and os.path.isdir(folder) and find_project(folder).identity == project.identity
    )


def entries(table: Table, prefix: str = "") -> Iterator[tuple[str, Table, str]]:
    """For each value outside [projects]: its key, the table that holds it and its name there."""
    for name, value in table.items():
        if not isinstance(value, dict):
            yield normal_key(prefix + name), table, name
        elif not _holds_projects(prefix + name, value):
            yield from entries(value, f"{prefix}{name}.")


def _holds_projects(name: str, value: Any) -> bool:
    is_named = name.lower() == "projects" and isinstance(value, dict)
    return is_named and all(isinstance(table, dict) for table in value.values())


def _choices(document: Table, path: str, project: Project) -> tuple[dict[str, Any], dict[str, str]]:
    overrides = [table for folder, table in project_tables(document) if names_project(folder, project)]
    chosen, problems = {}, {}
    for table in (document, *overrides):
        for key, holder, name in entries(table):
            try:
                chosen[key] = checked_value(key, holder[name], for_project=table is not document)
            except UsageError as error:
                problems[key] = f"{path}: {error}"
    for folder, _ in project_tables(document):
        if not re.match(r"[/\\~]|\w:", folder):
            problems[f"projects.{folder}"] = (
                f"{path}: the project {folder!r} is ignored. Write its full path."
            )
    return chosen, problems
