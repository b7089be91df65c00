"""A Markdown or plain text file, or a folder of them: one memory for each bullet or paragraph."""

import os
import re
from collections.abc import Iterator

from dreamhooks._exchange.importers.importer import ImportedEntry, Importer, Source
from dreamhooks._exchange.importers.text_files import named_texts, text_files_in, written_at
from dreamhooks._text.markdown import MARKER, TEXT_ENDINGS, Block, blocks, front_matter, without_marker
from dreamhooks._text.merge_conflicts import CONFLICT_MARKER
from dreamhooks._text.negation import NEGATION
from dreamhooks._text.stated_date import stated_date

_DATA = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_RETIRED = re.compile(r"\W*(?:archived?|superseded|obsolete|outdated|expired)(?: notes| entries)?\W*$", re.I)
_STRUCK_OUT = re.compile(r"~~(?:(?!~~).)+~~\W*$", re.DOTALL)
_EXPLANATION = re.compile(r"\**(?:why|how to apply)\**:", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[a-z)]{2}[.!?])\s+(?=[A-Z])")
# One short line that is no sentence, such as "**Avoid**". Above a list it serves as a heading.
_LABEL = re.compile(r"[*_]*([^\n]{0,99}[^\s.!?。*_])[*_]*")


def is_retired(fields: dict[str, str]) -> bool:
    return bool(_RETIRED.match(fields.get("status", "")))


def markdown_entries(source: Source, path: str, text: str) -> Iterator[ImportedEntry]:
    fields = front_matter(text)[0]
    at, origin = written_at(source, path, fields), source.origin(path)
    for block, label, body in _with_context(_without_markers(source, origin, text)):
        heading = block.headings[-1] if block.headings else ""
        if not re.search(r"\w", body) or re.fullmatch(r"@\S+", body):
            continue
        yield ImportedEntry(
            body,
            origin,
            block.start + 1,
            next(filter(None, map(stated_date, reversed(block.headings))), at),
            topic=heading,
            is_retired=is_retired(fields)
            or any(map(_RETIRED.match, block.headings))
            or bool(_STRUCK_OUT.match(without_marker(block.text))),
            headings=tuple(each for each in (*block.headings, label) if _says_something(each, path)),
            header=block.header,
        )


def _says_something(heading: str, path: str) -> bool:
    """Whether a heading is more than a date, a number or the file's name."""
    return heading != os.path.basename(path) and not re.fullmatch(r"|\d[\d\s./:年月日-]*", heading)


def _without_markers(source: Source, origin: str, text: str) -> str:
    if not re.search(r"(?m)^<{7} ", text):  # seven equals signs alone underline a heading
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if CONFLICT_MARKER.match(line):
            source.problems.append(f"{origin} line {at + 1} is skipped: it is a merge conflict marker.")
            lines[at] = ""
    return "\n".join(lines)


def _with_context(text: str) -> Iterator[tuple[Block, str, str]]:
    """Each entry's first block, its list's label and its text.

    Code, tables and reasons stay with the text above, and each bullet keeps the words that introduce it.
    """
    groups: list[list[Block]] = []
    for block in blocks(text):
        belongs_above = block.form in ("code", "row") or _EXPLANATION.match(block.text)
        if belongs_above and groups and groups[-1][0].form != "heading":
            groups[-1].append(block)
        else:
            groups.append([block])
    lines, lead, label = text.split("\n"), "", ""
    for at, group in enumerate(groups):
        first, body = group[0], without_marker("\n".join(lines[group[0].start : group[-1].end]))
        has_list = at + 1 < len(groups) and groups[at + 1][0].form == "item"
        if first.form == "item":
            yield first, label, lead + body
        elif first.form == "paragraph" and has_list and body.rstrip("*_").endswith((":", "：")):
            *before, last = _SENTENCE_BREAK.split(body)
            lead, label = f"{last} ", ""
            yield first, "", " ".join(before)
        elif first.form == "paragraph" and has_list and "@" not in body and (named := _LABEL.fullmatch(body)):
            lead, label = "", named[1]
        else:
            lead = label = ""
            if first.form != "heading":
                yield first, "", body
            if first.form == "paragraph" and has_list and len(group) == 1:
                last = _SENTENCE_BREAK.split(body)[-1]
                label = last if NEGATION.search(last) else ""  # "Never do these." reverses its list


def _recognises(source: Source) -> bool:
    if source.is_folder:
        return not os.path.lexists(os.path.join(source.path, ".git")) and bool(text_files_in(source))
    if not source.text.strip() or _DATA.match(source.text):
        return False
    ending = os.path.splitext(source.path)[1].lower()
    has_bullets = any(map(MARKER.match, source.text[:65_536].split("\n")))
    return (ending in ("", *TEXT_ENDINGS) or has_bullets) and not source.text.startswith("#!")


def _read(source: Source) -> Iterator[ImportedEntry]:
    for path, text in list(named_texts(source)):  # over a limit, it is refused before any is parsed
        yield from markdown_entries(source, path, text)


IMPORTER = Importer("Markdown notes", _recognises, _read, rank=2)
