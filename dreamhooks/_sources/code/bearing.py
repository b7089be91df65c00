"""The passages of a file that bear on a memory. While they all stand, no edit is worth a model's look."""

from dreamhooks._core.memory import Anchor, Memory
from dreamhooks._freshness.code import IMPORTED, Code, flatten
from dreamhooks._sources.code.code_search import lines_about, stems_of

_SHORT_BLOCK_LINES = 15
_MOST_PLACES = 2
_MOST_WORDED_LINES = 6


def bearing_passages(memory: Memory, path: str, text: str) -> list[str]:
    """What defines each anchor's symbol, and the lines closest to the memory's words, without their layout.

    `path` is the file as the anchors name it.
    """
    code = Code(path, text)
    lines = code.text.split("\n")
    anchors = [anchor for anchor in memory.anchors if anchor.path == path]
    passages = [passage for anchor in anchors for passage in _definitions(code, lines, anchor)]
    # A rule says what should be, so only what it names can outdate it.
    if memory.kind not in ("rule", "preference") or not anchors[0].symbol:
        passages += _worded_like(memory.text.replace(path, " "), lines)
    return list(dict.fromkeys(filter(None, map(flatten, passages))))


def lost_passages(memory: Memory, path: str, old: str, new: str) -> list[str]:
    """The bearing passages of the old text that the new one lacks. Mere additions around them lose none."""
    standing = flatten(Code(path, new).text)
    return [passage for passage in bearing_passages(memory, path, old) if passage not in standing]


def _definitions(code: Code, lines: list[str], anchor: Anchor) -> list[str]:
    """The definitions of the memory's names. A short definition counts whole, and a long one by its first line."""
    symbol = anchor.symbol.removeprefix(IMPORTED)
    assigned = [start for start, _ in code.meant_assignments(symbol)]
    named = code.places(symbol) or code.places(symbol.rpartition(".")[2])
    places = assigned or [start for start in named if code.is_declared_at(start)] or named[:1]
    found = []
    for start in places[:_MOST_PLACES]:
        first = code.text.count("\n", 0, start)
        block = block_at(lines, first)
        is_whole = len(block) <= _SHORT_BLOCK_LINES and not anchor.value
        found.append("".join(block if is_whole else block[:1]).rstrip(","))
    return found


def block_at(lines: list[str], first: int) -> list[str]:
    """The line and those that are indented under it, with a signature's closing line among them."""
    indent = len(lines[first]) - len(lines[first].lstrip())
    end = first + 1
    while end < len(lines) and (not lines[end][: indent + 1].strip() or lines[end].startswith(")", indent)):
        end += 1
    return [line for line in lines[first:end] if line.strip()]


def _worded_like(text: str, lines: list[str]) -> list[str]:
    stems = stems_of(text)
    closest = (lines[index] for index in lines_about(lines, text)[:_MOST_WORDED_LINES])
    return [line.rstrip(",") for line in closest if sum(stem in line.lower() for stem in stems) > 1]
