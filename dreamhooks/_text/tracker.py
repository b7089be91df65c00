"""Reads a tracker file such as TODO.md: check boxes, plain lists under headings, and tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dreamhooks._text.markdown import MARKER, Block, blocks, without_marker

_BOX = re.compile(r"(?:\[(\s?|\s?[xX✓✔~/-]\s?)\](?![(\[])|([☐☑☒✅✔✓❌]))\ufe0f?\s*")
_CLOSED = (
    r"(?:done|completed?|closed|finished|shipped|released|resolved|fixed|archived?|cancell?ed|dropped|rejected"
    r"|won['’]?t[ _-]?(?:do|fix)|erledigt|hecho|terminé|concluído|已?完成|完了)"
)
_CLOSED_HEADING = re.compile(rf"\W*(?:(?:recently|already) )?{_CLOSED}\b", re.IGNORECASE)
_CLOSED_ITEM = re.compile(
    rf"^~~|^\W*{_CLOSED}\W*?(?:[:\])]| [-–—] )|(?:[(\[]|[-–—] \**){_CLOSED}(?: [\d./-]+)?\W*$|✅",
    re.IGNORECASE,
)
_CLOSED_CELL = re.compile(rf"\W*{_CLOSED}\b[\W\d]*$|✅|\[x\]|~~", re.IGNORECASE)
_NO_WORK = re.compile(
    r"\W*(?:notes?|legend|conventions?|how to use.*|(?:table of )?contents)\W*$", re.IGNORECASE
)


class Item(NamedTuple):
    line: int  # counted from 1
    text: str  # on one line, without its box
    is_open: bool


def tracker_items(text: str) -> list[Item]:
    items: list[Item] = []
    found = list(blocks(text))
    for block in found:
        if block.headings and _NO_WORK.match(block.headings[-1]) and "[ ]" not in block.text:
            continue
        is_shelved = any(_CLOSED_HEADING.match(heading) for heading in block.headings)
        if block.form == "item" or (block.form == "paragraph" and _BOX.match(block.text.lstrip())):
            items += _listed(block, is_shelved)
        elif block.form == "row":
            cells = [cell.strip() for cell in block.text.strip().strip("|").split("|") if cell.strip()]
            is_closed = is_shelved or any(_CLOSED_CELL.match(cell) for cell in cells)
            items.append(Item(block.start + 1, " · ".join(cells), not is_closed))
    return [item for item in items if item.text]


def _listed(block: Block, is_shelved: bool) -> Iterator[Item]:
    """The item, and each nested one that has a box of its own. Other nested bullets are its details."""
    pieces: list[tuple[int, str]] = []
    in_details = False
    for number, line in enumerate(block.text.split("\n"), block.start + 1):
        if not pieces or _BOX.match(without_marker(line)):
            pieces.append((number, without_marker(line)))
            in_details = False
        elif in_details or MARKER.match(line) or not line.strip() or line.lstrip().startswith("```"):
            in_details = True
        else:
            pieces[-1] = (pieces[-1][0], f"{pieces[-1][1]} {line.strip()}")
    for number, words in pieces:
        box = _BOX.match(words)
        words = " ".join(words[box.end() if box else 0 :].split())
        is_ticked = box is not None and (box[1] or box[2] or "").strip() not in ("", "/", "~", "☐")
        yield Item(number, words, not (is_shelved or is_ticked or _CLOSED_ITEM.search(words)))
