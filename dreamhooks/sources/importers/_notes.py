"""A Markdown or plain notes file, or a folder of them: one memory for each bullet or paragraph."""

import os
import re
from collections.abc import Iterator

from dreamhooks.core._clock import parse_time
from dreamhooks.core._documents import MAX_FILES
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._markdown import MARKER, Block, blocks, front_matter, without_marker
from dreamhooks.core._paths import is_within
from dreamhooks.core._text import MAX_FILE_BYTES, read_text
from dreamhooks.sources._dates import file_date, stated_date
from dreamhooks.sources.importers._importer import Entry, Importer, Source
from dreamhooks.store._agent_log import CONFLICT_MARKER

_ENDINGS = (".md", ".markdown", ".mdx", ".txt")
_DATA = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_RETIRED = re.compile(r"\W*(?:archived?|superseded|obsolete|outdated|expired)(?: notes| entries)?\W*$", re.I)
_STRUCK_OUT = re.compile(r"~~(?:(?!~~).)+~~\W*$", re.DOTALL)
_EXPLANATION = re.compile(r"\**(?:why|how to apply)\**:", re.IGNORECASE)
# Without such a heading, its bullets would say the opposite.
_REVERSING = re.compile(
    r"\b(?:never|don['’]?ts?|not|avoid|anti-?patterns?|deprecated|forbidden|rejected|nicht|nie|jamais|nunca)\b"
    r"|禁止|不要",
    re.IGNORECASE,
)


def note_files(source: Source) -> list[str]:
    """Those directly in a folder."""
    names = sorted(name for name in os.listdir(source.path) if not name.startswith("."))
    return [os.path.join(source.path, name) for name in names if name.lower().endswith(_ENDINGS)]


def texts(source: Source, paths: list[str]) -> Iterator[tuple[str, str]]:
    """Each of a folder's files that can be read, with its text."""
    if len(paths) > MAX_FILES:
        source.problems.append(f"Only the first {MAX_FILES:,} files of {source.origin()} were read.")
    for path in paths[:MAX_FILES]:
        try:
            if is_inside(source, path) and (saved := read_text(path)):
                yield path, saved.text
        except DreamhooksError as error:
            source.problems.append(str(error))


def is_inside(source: Source, path: str) -> bool:
    inside = is_within(os.path.realpath(path), source.path)
    if not inside:
        source.problems.append(f"{source.origin(path)} leads outside {source.origin()} and was not read.")
    return inside


def named_texts(source: Source) -> Iterator[tuple[str, str]]:
    if source.is_folder:
        return texts(source, note_files(source))
    if len(source.text.encode()) > MAX_FILE_BYTES:
        raise DreamhooksError(
            f"{source.path} is larger than the limit of {MAX_FILE_BYTES:,} bytes for notes.", "Split it."
        )
    return iter([(source.path, source.text)])


def written_at(path: str, fields: dict[str, str]) -> float:
    stated = next(filter(None, map(fields.get, ("modified", "last_updated", "updated", "date"))), "")
    exact = parse_time(stated) if ":" in stated else None
    return exact or stated_date(stated) or file_date(*os.path.split(path))


def is_retired(fields: dict[str, str]) -> bool:
    return bool(_RETIRED.match(fields.get("status", "")))


def note_entries(source: Source, path: str, text: str) -> Iterator[Entry]:
    fields = front_matter(text)[0]
    at, origin = written_at(path, fields), source.origin(path)
    for block, body in _with_context(_without_markers(source, origin, text)):
        heading = block.headings[-1] if block.headings else ""
        if not re.search(r"\w", body) or re.fullmatch(r"@\S+", body):
            continue
        if heading and block.form in ("code", "row"):
            body = f"{heading.rstrip(':')}:\n{body}"
        elif _REVERSING.search(heading):
            body = f"{heading.rstrip(':')}: {body}"
        yield Entry(
            body,
            origin,
            block.start + 1,
            next(filter(None, map(stated_date, reversed(block.headings))), at),
            topic=heading,
            is_retired=is_retired(fields)
            or any(map(_RETIRED.match, block.headings))
            or bool(_STRUCK_OUT.match(without_marker(block.text))),
        )


def _without_markers(source: Source, origin: str, text: str) -> str:
    if not re.search(r"(?m)^<{7} ", text):  # seven equals signs alone underline a heading
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if CONFLICT_MARKER.match(line):
            source.problems.append(f"{origin} line {at + 1} is skipped: it is a merge conflict marker.")
            lines[at] = ""
    return "\n".join(lines)


def _with_context(text: str) -> Iterator[tuple[Block, str]]:
    """Code, tables and reasons stay with the text above, and each bullet keeps the words that introduce it."""
    groups: list[list[Block]] = []
    for block in blocks(text):
        belongs_above = block.form in ("code", "row") or _EXPLANATION.match(block.text)
        if belongs_above and groups and groups[-1][0].form != "heading":
            groups[-1].append(block)
        else:
            groups.append([block])
    lines, lead = text.split("\n"), ""
    for at, group in enumerate(groups):
        first, body = group[0], without_marker("\n".join(lines[group[0].start : group[-1].end]))
        has_list = at + 1 < len(groups) and groups[at + 1][0].form == "item"
        if first.form == "item":
            yield first, lead + body
        elif first.form == "paragraph" and has_list and body.rstrip("*_").endswith((":", "：")):
            *before, last = re.split(r"(?<=[a-z)]{2}[.!?])\s+(?=[A-Z])", body)
            lead = f"{last} "
            yield first, " ".join(before)
        else:
            lead = ""
            if first.form != "heading":
                yield first, body


def _recognises(source: Source) -> bool:
    if source.is_folder:
        return not os.path.lexists(os.path.join(source.path, ".git")) and bool(note_files(source))
    if not source.text.strip() or _DATA.match(source.text):
        return False
    ending = os.path.splitext(source.path)[1].lower()
    has_bullets = any(map(MARKER.match, source.text[:65_536].split("\n")))
    return (ending in ("", *_ENDINGS) or has_bullets) and not source.text.startswith("#!")


def _read(source: Source) -> Iterator[Entry]:
    for path, text in named_texts(source):
        yield from note_entries(source, path, text)


IMPORTER = Importer("Markdown notes", _recognises, _read, rank=2)
