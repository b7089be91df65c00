"""The mural: one picture of the fresh memories that the brief has no room for."""

import io
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._store.jobs import task_state
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.memories.captions import CAPTION_TASK, caption_for, captioned_memories, is_prohibition

TILE = 28  # a model pays one token for each square of this many pixels
SIDE = 39 * TILE  # the largest square that no model scales down
MOST_AS_TEXT = 40

# Pillow's own bitmap font: the same pixels everywhere, with no font files and no FreeType. It covers Latin-1.
_CHAR_WIDTH, _LINE_HEIGHT, _MARGIN = 6, 12, 3
_COLUMN_WIDTH = SIDE // 2
_ROWS = (SIDE - 2 * _MARGIN) // _LINE_HEIGHT - 1
# An id is no word that a reader could guess, so its letters stand apart.
_ID_PITCH = _CHAR_WIDTH + 1
_LABEL_WIDTH = len("01234567?") * _ID_PITCH + 2
_CAPTION_ROOM = (_COLUMN_WIDTH - 2 * _MARGIN - _LABEL_WIDTH) // _CHAR_WIDTH
_LEGEND = "id, then caption.  ? = unconfirmed   ... = cut short   red = prohibition"
_INK, _RED, _BLUE, _STRIPE = "#000000", "#a00000", "#0030a0", "#ececec"
_PLAINER = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "→": "->", "≥": ">=", "≤": "<=", "‹": "<"}
)


class Caption(NamedTuple):
    memory: str
    text: str
    is_confirmed: bool = True

    @property
    def label(self) -> str:
        return self.memory if self.is_confirmed else f"{self.memory}?"

    @property
    def line(self) -> str:
        return f"{self.label} {self.text}"


@dataclass(frozen=True)
class Picture:
    png: bytes
    width: int
    height: int

    @property
    def tokens(self) -> int:
        return math.ceil(self.width / TILE) * math.ceil(self.height / TILE)


@dataclass(frozen=True)
class Mural:
    drawn: list[Caption]
    as_text: list[Caption]  # in a script that the font lacks: boxes would tell the reader nothing


def left_out_captions(project: Project, settings: Settings) -> list[Caption]:
    """The mural's lines for the memories that the brief left out, best first."""
    brief = Brief(project, settings["brief.max_bytes"]).fill(load_draft(project, settings), compacted=True)
    shown = set(brief.shown)
    with open_store(project) as db:
        memories, cached = captioned_memories(db), task_state(db, CAPTION_TASK)
    freshness = Freshness(project)
    return [
        Caption(memory.id, caption_for(memory.text, cached), memory.trust != "observed")
        for memory in memories
        if memory.id not in shown and not freshness.problem(memory.anchors, memory.text)
    ]


def compose(captions: Sequence[Caption]) -> Mural:
    spelled = [(caption, _in_font(caption.text)) for caption in captions]
    drawn = [caption._replace(text=text) for caption, text in spelled if text]
    return Mural(drawn[: 2 * _ROWS], [caption for caption, text in spelled if not text][:MOST_AS_TEXT])


def draw(captions: Sequence[Caption]) -> Picture:
    from PIL import Image, ImageDraw, ImageFont

    columns = 1 if len(captions) <= _ROWS else 2
    rows = math.ceil(len(captions) / columns)
    longest = max(
        len(_LEGEND) * _CHAR_WIDTH, *(_LABEL_WIDTH + len(caption.text) * _CHAR_WIDTH for caption in captions)
    )
    width = SIDE if columns == 2 else _whole_tiles(longest + 2 * _MARGIN)
    height = _whole_tiles((rows + 1) * _LINE_HEIGHT + 2 * _MARGIN)
    image = Image.new("RGB", (width, height), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default_imagefont()
    pen.text((_MARGIN, _MARGIN), _LEGEND, _BLUE, font)
    for index, caption in enumerate(captions):
        column, row = divmod(index, rows)
        x, y = column * _COLUMN_WIDTH + _MARGIN, (row + 1) * _LINE_HEIGHT + _MARGIN
        if row % 2 == 0:
            pen.rectangle((x - 1, y, x + width // columns - 2 * _MARGIN, y + _LINE_HEIGHT - 1), _STRIPE)
        for place, letter in enumerate(caption.label):
            pen.text((x + place * _ID_PITCH, y), letter, _BLUE, font)
        pen.text((x + _LABEL_WIDTH, y), caption.text, _RED if is_prohibition(caption.text) else _INK, font)
    saved = io.BytesIO()
    image.save(saved, "PNG")
    return Picture(saved.getvalue(), width, height)


def _in_font(text: str) -> str:
    """The text as the font can show it within a column, or ""."""
    text = unicodedata.normalize("NFC", text).translate(_PLAINER).replace("…", "...")
    is_covered = all(character <= "\xff" and character.isprintable() for character in text)
    return text if is_covered and len(text) <= _CAPTION_ROOM else ""


def _whole_tiles(pixels: int) -> int:
    return math.ceil(pixels / TILE) * TILE
