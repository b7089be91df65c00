"""Reads the records that a project keeps in files: decisions, tracker, changelog and session summaries."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from dreamhooks._core.documents import display_path, find_documents
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import digest
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.settings import Settings
from dreamhooks._core.text_files import read_text
from dreamhooks._sources.code.commits import Writeup, WriteupKind
from dreamhooks._sources.code.dates import file_date, line_dates
from dreamhooks._text.markdown import Block, blank_private, blocks, front_matter, without_marker
from dreamhooks._text.stated_date import stated_date
from dreamhooks._text.tracker import tracker_items

MAX_WRITEUP_CHARS = 4_000

_NO_WRITEUP = re.compile(r"(?:readme|index|.*template)\.\w+$", re.IGNORECASE)
_PART_OF_ONE = re.compile(
    r"\W*(?:status|context(?: and problem statement)?|decision(?: outcome)?|consequences|rationale)\W*$", re.I
)
_STATUS = re.compile(r"(?:^|\|)[^\w\n]*status\b[\W_]{1,20}(\w.*)", re.IGNORECASE | re.MULTILINE)
_DATE_LINE = re.compile(r"^[^\w\n]*(?:date|decided|updated)\b[\W_]{1,20}(\w.*)", re.IGNORECASE | re.MULTILINE)
_VOID = r"super[sc]eded|deprecated|rejected|withdrawn|obsolete|reverted|reversed|replaced by"
_VOID_STATUS = re.compile(rf"^(?:proposed|draft|{_VOID})\b|\b(?:super[sc]eded|replaced) by\b", re.IGNORECASE)
_VOID_MARK = re.compile(
    rf"\A[#\s*-]*~~|\A.*[(\[|]\W{{0,3}}(?:{_VOID})(?:\W{{0,3}}[)\]|]| by\b| on\b| \d)"
    r"|(?:^|[.;—–] )[^\w\n]*super[sc]eded[ -]by\b(?![^\w\n]*(?:none|n/a|null|nothing|$))",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBER = re.compile(r"[\W_]*(?:adr|dr|d|decision)?[\W_]*(\d{1,4})(?!\d|[-./]\d)", re.IGNORECASE)
_SUPERSEDES = re.compile(
    r"(?<!partially )(?<!partly )\bsuper[sc]edes\W{1,6}(?:adr|dr|d|decision)?\W{0,2}(\d{1,4})(?!\d|[-./]\d)",
    re.I,
)


class _Piece(NamedTuple):
    line: int
    text: str
    at: float = 0.0
    is_whole_file: bool = False


@dataclass(frozen=True)
class _Logbook:
    setting: str
    kind: WriteupKind
    split: Callable[[str], Iterator[_Piece]]


def file_writeups(root: str, settings: Settings, problems: list[str]) -> list[Writeup]:
    records: dict[str, Writeup] = {}
    for logbook in _LOGBOOKS:
        names = settings[logbook.setting]
        if logbook.setting in settings.chosen:
            missing = [name for name in names if not find_documents(root, [name], [])]
            problems += [
                f"The setting {logbook.setting} names {name}, which holds nothing." for name in missing
            ]
        named = {os.path.realpath(os.path.join(root, name)) for name in names}
        found: list[Writeup] = []
        for path in find_documents(root, names, problems):
            if path in named or not _NO_WRITEUP.match(os.path.basename(path)):
                found += _read(root, path, logbook, problems)
        records |= {r.key: r for r in (_with_standing(found) if logbook.kind == "decision" else found)}
    return list(records.values())


def _read(root: str, path: str, logbook: _Logbook, problems: list[str]) -> Iterator[Writeup]:
    try:
        saved = read_text(path)
    except DreamhooksError as error:
        problems.append(str(error))
        return
    pieces = list(logbook.split(blank_private(saved.text))) if saved and saved.text.strip() else []
    name = display_path(path, root)
    named_date = stated_date(os.path.basename(path))
    undated = [] if named_date else [piece for piece in pieces if not piece.at]
    by_line = line_dates(root, path) if any(not piece.is_whole_file for piece in undated) else {}
    fallback = file_date(root, path) if undated else named_date
    for piece in pieces:
        text = redact(piece.text.strip())
        key = f"{logbook.kind}:{digest(text.split())}"
        source = name if piece.is_whole_file else f"{name}:{piece.line}"
        at = piece.at or by_line.get(piece.line) or fallback
        yield Writeup(key, logbook.kind, source, at, _bounded(text), name)


def _bounded(text: str) -> str:
    """The text within its limit. The middle goes: a write-up opens with its subject and closes with its outcome."""
    half = MAX_WRITEUP_CHARS // 2 - 3
    return text if len(text) <= MAX_WRITEUP_CHARS else f"{text[:half]}\n[…]\n{text[-half:]}"


def _with_standing(decisions: list[Writeup]) -> Iterator[Writeup]:
    """The decisions, each marked as in force or void.

    A decision is void if it says so, or if one in force beside it says that it supersedes it.
    """
    standing = [replace(record, in_force=not _says_void(record.text)) for record in decisions]
    superseded = {
        (os.path.dirname(record.path), int(number))
        for record in standing
        if record.in_force
        for number in _SUPERSEDES.findall(record.text)
    }
    for record in standing:
        title = os.path.basename(record.path) if record.source == record.path else record.text
        number = _NUMBER.match(title)
        is_named = number is not None and (os.path.dirname(record.path), int(number[1])) in superseded
        yield replace(record, in_force=False) if is_named else record


def _says_void(text: str) -> bool:
    """Whether a decision says that it is void. A template's empty "Superseded by" field says nothing."""
    status = _STATUS.search(text)
    return bool((status and _VOID_STATUS.search(status[1])) or _VOID_MARK.search(text))


def _decisions(text: str) -> Iterator[_Piece]:
    """The decisions in a file.

    A log has a section, a bullet or a row per decision. A file with an ADR's parts is one decision.
    """
    found = list(blocks(text))
    headings = [block for block in found if block.form == "heading"]
    level = _entry_level(headings)
    entries = [block for block in headings if block.level == level]
    opening = "\n".join(text.split("\n")[: entries[0].start if entries else 12])
    if any(_PART_OF_ONE.match(block.text) for block in entries) or _has_status(opening):
        yield from _whole(text)
    elif entries:
        yield from _sections(text, headings, level)
    elif listed := [block for block in found if block.form in ("item", "row")]:
        yield from (_Piece(b.start + 1, without_marker(b.text), stated_date(b.text)) for b in listed)
    else:
        yield from _whole(text)


def _has_status(text: str) -> bool:
    status = _STATUS.search(text)
    return status is not None and bool(
        _VOID_STATUS.match(status[1]) or status[1].lower().startswith("accept")
    )


def _entry_level(headings: list[Block]) -> int:
    """The level whose headings are the entries: not the title, nor years or months that group them."""
    counts = Counter(
        block.level for block in headings if not re.fullmatch(r"(?:\w+ )?\d{4}(?:-\d\d)?", block.text)
    )
    return min((level for level, count in counts.items() if level > 1 or count > 1), default=0)


def _sections(text: str, headings: list[Block], level: int) -> Iterator[_Piece]:
    lines = text.split("\n")
    bounds = [block for block in headings if block.level <= level]
    for block, end in zip(bounds, [*(block.start for block in bounds[1:]), len(lines)], strict=True):
        if block.level == level:
            body = "\n".join(lines[block.start : end])
            yield _Piece(block.start + 1, body, stated_date(block.text) or _date_line(body))


def _releases(text: str) -> Iterator[_Piece]:
    headings = [block for block in blocks(text) if block.form == "heading"]
    versions = [block for block in headings if re.search(r"\d+[.-]\d+|(?i:unreleased)", block.text)]
    if not versions:
        yield from _whole(text)
        return
    # Some generators give minor releases a larger heading than patches.
    level = max(block.level for block in versions[:20] if block.level <= versions[0].level + 1)
    for piece in _sections(text, [block._replace(level=level) for block in versions], level):
        if "\n" in piece.text.strip():
            yield piece


def _work_items(text: str) -> Iterator[_Piece]:
    for item in tracker_items(text):
        yield _Piece(item.line, f"{'Open' if item.is_open else 'Closed'}: {item.text}")


def _summaries(text: str) -> Iterator[_Piece]:
    headings = [block for block in blocks(text) if block.form == "heading"]
    dated = [block for block in headings if stated_date(block.text)]
    yield from _sections(text, headings, dated[0].level) if len(dated) > 1 else _whole(text)


def _whole(text: str) -> Iterator[_Piece]:
    title = next((block.text for block in blocks(text) if block.form == "heading"), "")
    at = stated_date(front_matter(text)[0].get("date", "")) or _date_line(text) or stated_date(title)
    yield _Piece(1, text, at, is_whole_file=True)


def _date_line(text: str) -> float:
    line = _DATE_LINE.search(text)
    return stated_date(line[1]) if line else 0.0


_LOGBOOKS = (
    _Logbook("consolidate.decisions", "decision", _decisions),
    _Logbook("consolidate.tracker", "tracker", _work_items),
    _Logbook("consolidate.changelog", "changelog", _releases),
    _Logbook("consolidate.summaries", "summary", _summaries),
)
