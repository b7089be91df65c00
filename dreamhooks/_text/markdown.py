"""Splits Markdown into the pieces that people add and remove whole, each with its exact lines."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from dreamhooks._core.secrets.private import private_spans

Form = Literal["heading", "item", "paragraph", "row", "code"]

TEXT_ENDINGS = (".md", ".markdown", ".mdx", ".txt")
MAX_WRITTEN_CHARS = 20_000_000  # of all the files that are read together

MARKER = re.compile(r"([ \t\xa0]*)([-*+•]|\d{1,9}[.)])[ \t\xa0]+")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*)|((?<=##)[^#\s].*)|$)")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*$")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}\s*$")
_TABLE_RULE = re.compile(r"[\s|:]*-[\s|:-]*$")
_FIELD = re.compile(r"\s*([\w-]+):(?:\s+(.*))?$")


class Block(NamedTuple):
    form: Form
    start: int  # the index of its first line
    end: int  # the index after its last
    text: str  # a heading without its marks; anything else as written
    headings: tuple[str, ...]  # those above it, outermost first; a heading's end with itself
    level: int = 0  # of a heading
    header: str = ""  # of a row's table, as written


class _Lines(list[str]):
    """Remembers the openings that nothing closes, so that a file full of them is searched only once."""

    def __init__(self, text: str) -> None:
        super().__init__(text.split("\n"))
        self._unclosed: tuple[str, ...] = ()

    def closed_at(self, opening: str, start: int, closes: Callable[[str], bool]) -> int:
        """The index after the closing line, or 0."""
        if opening.startswith(self._unclosed):
            return 0
        end = next((at + 1 for at in range(start, len(self)) if closes(self[at].strip())), 0)
        if not end:
            self._unclosed += (opening,)
        return end


def split_lines(raw: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, a form feed or U+2028 ends none."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", raw)


def blank_private(text: str) -> str:
    """The text with the private passages that span lines made blank, since no single entry would show their tags."""
    for start, end in reversed(private_spans(text)):
        if breaks := text.count("\n", start, end):
            text = text[:start] + "\n" * breaks + text[end:]
    return text


def front_matter(text: str) -> tuple[dict[str, str], int]:
    """Its fields, nested ones included, and its lines. Models write YAML that strict parsers refuse."""
    lines = text.split("\n", 200)[:200]
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        return {}, 0
    last = next((at for at in range(first + 1, len(lines)) if lines[at].rstrip() in ("---", "...")), 0)
    fields: dict[str, str] = {}
    name = ""
    for line in lines[first + 1 : last]:
        if match := _FIELD.match(line):
            name, value = match[1].lower(), (match[2] or "").strip()
            fields[name] = "" if value in (">", "|", ">-", "|-") else value
        elif name:
            fields[name] = f"{fields[name]} {line.strip()}".strip()
    return ({name: _unquoted(value) for name, value in fields.items()}, last + 1) if fields else ({}, 0)


def blocks(text: str) -> Iterator[Block]:
    """The blocks of a text whose lines end in LF. A list item includes what is nested under it."""
    lines = _Lines(text)
    at = front_matter(text)[1]
    above: list[tuple[int, str]] = []
    header = ""
    while at < len(lines):
        form, end = _extent(lines, at)
        if form != "row":
            header = lines[at].strip() if not form and lines[at].lstrip().startswith("|") else ""
        if form == "heading":
            level, title = _heading(lines, at)
            above = [*(entry for entry in above if entry[0] < level), (level, title)]
            yield Block(form, at, end, title, tuple(name for _, name in above), level)
        elif form:
            yield Block(form, at, end, "\n".join(lines[at:end]), tuple(name for _, name in above), 0, header)
        at = end


def without_marker(text: str) -> str:
    marker = MARKER.match(text)
    return text[marker.end() if marker else 0 :].strip()


def _extent(lines: _Lines, at: int) -> tuple[Form | None, int]:
    line = lines[at]
    following = lines[at + 1] if at + 1 < len(lines) else ""
    if not line.strip() or _RULE.match(line):
        return None, at + 1
    if line.lstrip().startswith("<!--"):
        return None, lines.closed_at("<!--", at, lambda each: "-->" in each) or at + 1
    if _FENCE.match(line):
        return "code", _fence_end(lines, at)
    if _HEADING.match(line):
        return "heading", at + 1
    if marker := MARKER.match(line):
        return "item", _item_end(lines, at, _indent(marker[1]))
    if line.lstrip().startswith("|"):
        return (None, at + 2) if "|" in following and _TABLE_RULE.match(following) else ("row", at + 1)
    if _UNDERLINE.match(following):
        return "heading", at + 2
    return "paragraph", next(
        (end for end in range(at + 1, len(lines)) if _interrupts(lines[end])), len(lines)
    )


def _heading(lines: list[str], at: int) -> tuple[int, str]:
    if match := _HEADING.match(lines[at]):
        title = (match[2] or match[3] or "").strip()
        bare = title.rstrip("#")
        return len(match[1]), bare.strip() if bare.endswith(" ") else title
    return 1 if "=" in lines[at + 1] else 2, lines[at].strip()


def _interrupts(line: str) -> bool:
    if not line.strip() or line.lstrip().startswith(("|", "<!--")):
        return True
    return any(pattern.match(line) for pattern in (MARKER, _HEADING, _FENCE, _RULE))


def _fence_end(lines: _Lines, at: int) -> int:
    fence = _FENCE.match(lines[at])
    assert fence
    marks = fence[1]
    end = lines.closed_at(marks, at + 1, lambda line: line.startswith(marks) and not line.strip(marks[0]))
    return end or at + 1  # never closed: a slip, which should not hide the rest of the file


def _item_end(lines: _Lines, start: int, indent: int) -> int:
    end = at = start + 1
    while at < len(lines):
        line = lines[at]
        if not line.strip():
            at += 1
            continue
        nested = _indent(line) > indent + 1 and not _HEADING.match(line)
        if not nested and (at > end or _interrupts(line)):
            break
        end = at = _fence_end(lines, at) if _FENCE.match(line) else at + 1
    return end


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value
