"""What stands for the code around a cited line, so that an edit to it shows and an edit elsewhere does not."""

from dreamhooks.core._memory import digest

_MOST_LINES = 80
_CLOSERS = (")", "]", "}", "end")


def surroundings(lines: list[str], quote: str) -> str:
    """A hash of the blocks that hold the line, whatever their spacing. Empty if the line is gone."""
    wanted = _squeezed(quote)
    places = [at for at, line in enumerate(lines) if wanted in _squeezed(line)]
    blocks = sorted({_squeezed("".join(lines[slice(*_block(lines, at))])) for at in places[:5]})
    return digest(blocks) if blocks else ""


def _block(lines: list[str], at: int) -> tuple[int, int]:
    """The function around the line, judged by indentation: the largest block that is short and is no class."""
    start, end = at, min(_end(lines, at), at + _MOST_LINES)
    for above in range(at - 1, max(-1, at - _MOST_LINES), -1):
        line = lines[above]
        if not line.strip() or _is_closer(line) or _indent(line) >= _indent(lines[start]):
            continue
        if {"class", "impl", "module"} & set(line.split()[:3]) or _end(lines, above) - above > _MOST_LINES:
            break
        start, end = above, max(end, _end(lines, above))
    return start, end


def _end(lines: list[str], start: int) -> int:
    depth = _indent(lines[start])
    for at in range(start + 1, min(len(lines), start + _MOST_LINES + 1)):
        line = lines[at]
        if line.strip() and (_indent(line) < depth or (_indent(line) == depth and not _is_closer(line))):
            return at
    return min(len(lines), start + _MOST_LINES + 1)


def _is_closer(line: str) -> bool:
    return line.lstrip()[:1] in _CLOSERS or line.strip() in (*_CLOSERS, "{")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
