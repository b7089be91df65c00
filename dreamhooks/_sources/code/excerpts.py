"""The lines and diffs that bear on one memory, most telling first, within a number of tokens."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from dreamhooks._core.change import Citation
from dreamhooks._core.memory import Anchor, Memory
from dreamhooks._core.project import Project
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._freshness.checkout import is_relative
from dreamhooks._freshness.code import IMPORTED, flatten, is_piece
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._sources.code.bearing import block_at, lost_passages
from dreamhooks._sources.code.branches import Branches
from dreamhooks._sources.code.code_search import CodeSearch, lines_about, redacted_lines
from dreamhooks._text.prompting import fence, one_line, shorten
from dreamhooks._text.quotes import MIN_QUOTE_BYTES, find_quote

_LINE_CHARS = 200
_HUNK_LINES = 14
_DEFINITION_LINES = 6
_SHORT_FILE_LINES = 30
_MOST_DIFFED_LINES = 5_000
_MOST_NAMES_LISTED = 40
_DEFINITION = re.compile(r"\b(?:def|class|function|func|fn|interface|struct|enum|type|const) +(\w{4,})")
# What a piece is shown for, in the order in which they get room.
_FINDING, _LOSS, _ANCHOR, _CHANGE, _BACKGROUND = range(5)


class _Piece(NamedTuple):
    rank: int
    path: str = ""  # none for a finding of our own
    text: str = ""  # a finding or a hunk
    lines: tuple[tuple[int, str], ...] = ()


class Proof(NamedTuple):
    citation: Citation
    path: str = ""  # set if it is a line of the code as it is now
    line: int = 0


@dataclass
class Excerpts:
    findings: list[str] = field(default_factory=list)
    code: dict[str, dict[int, str]] = field(default_factory=dict)
    diffs: dict[str, list[str]] = field(default_factory=dict)

    def render(self) -> str:
        parts = [fence("findings", "\n".join(self.findings))] if self.findings else []
        for path, lines in self.code.items():
            listing = "\n".join(f"{number}: {line}" for number, line in sorted(lines.items()))
            parts.append(fence("code", listing, path=path))
        parts += [fence("diff", "\n…\n".join(hunks), path=path) for path, hunks in self.diffs.items()]
        return "\n".join(parts)

    def prove(self, quote: str) -> Proof:
        """Where it stands in what was shown. If nowhere, the gate will refute the citation."""
        bare = re.sub(r"(?m)^\s*\d+: |^[+-]", "", quote).strip()
        for path, lines in self.code.items():
            numbers = sorted(lines)
            shown = "\n".join(lines[number] for number in numbers)
            if found := find_quote(shown, bare):
                number = numbers[shown.count("\n", 0, shown.find(found))]
                return Proof(Citation(f"{path}:{number}", found, shown), path, number)
            for number in numbers:
                if lines[number].strip() == bare and "=" in bare.replace(":", "=") and _is_short(bare):
                    whole = f"line {number}: {bare}"  # `N = 5` is proof, though too short for a quote
                    return Proof(Citation(f"{path}:{number}", whole, whole), path, number)
        for path, hunks in self.diffs.items():
            standing = re.sub(r"(?m)^-.*\n?|^\+", "", "\n".join(hunks))
            if found := find_quote(standing, bare):
                return Proof(Citation(f"the diff of {path}", found, standing), path)
        sources = {f"the diff of {path}": "\n".join(hunks) for path, hunks in self.diffs.items()}
        for name, text in (sources | {"the checkout": "\n".join(self.findings)}).items():
            text = re.sub(r"(?m)^[+-]", "", text)
            if found := find_quote(text, bare):
                return Proof(Citation(name, found, text))
        return Proof(Citation("the code that was shown", quote))

    def with_piece(self, piece: _Piece) -> "Excerpts":
        findings, code, diffs = list(self.findings), dict(self.code), dict(self.diffs)
        if piece.lines:
            code[piece.path] = code.get(piece.path, {}) | dict(piece.lines)
        elif piece.path and piece.text:
            diffs[piece.path] = list(dict.fromkeys([*diffs.get(piece.path, []), piece.text]))
        elif piece.text:
            findings = list(dict.fromkeys([*findings, one_line(piece.text)]))
        return Excerpts(findings, code, diffs)


class ExcerptReader:
    def __init__(self, project: Project, freshness: Freshness, branches: Branches) -> None:
        self._root = project.root
        self._freshness = freshness
        self._branches = branches
        self.search = CodeSearch(project)

    def earlier_text(self, memory: Memory, path: str, last_checked: str) -> str:
        """The file when the memory was last known to hold, or "". Git may no longer have `last_checked`."""
        branches, names = self._branches, dict.fromkeys((path, self._freshness.locate(path) or path))

        def commits() -> Iterator[str]:
            yield last_checked
            yield branches.commit_before(memory.confirmed_at)
            yield branches.first_commit_of(path)  # a session's new file is committed after it

        return next(filter(None, (branches.read_at(at, name) for at in commits() for name in names)), "")

    def read(self, memory: Memory, last_checked: str, most_tokens: int) -> Excerpts:
        paths = dict.fromkeys(anchor.path for anchor in memory.anchors if is_relative(anchor.path))
        per_file = [sorted(self._pieces(memory, path, last_checked), key=lambda p: p.rank) for path in paths]
        in_turn = [piece for turn in zip_longest(*per_file) for piece in turn if piece]
        excerpts = Excerpts()
        for piece in sorted(in_turn, key=lambda piece: piece.rank):
            larger = excerpts.with_piece(piece)
            if estimate_tokens(larger.render()) <= most_tokens:
                excerpts = larger
        return excerpts

    def _pieces(self, memory: Memory, path: str, last_checked: str) -> Iterator[_Piece]:
        today = self._freshness.locate(path)
        anchors = [anchor for anchor in memory.anchors if anchor.path == path and anchor.symbol]
        if today != path:
            yield _Piece(
                _FINDING, text=f"{path} was renamed to {today}" if today else f"{path} no longer exists"
            )
        if today and os.path.isdir(os.path.join(self._root, today)):
            names = self.search.names_in(today)
            more = " and more" if len(names) > _MOST_NAMES_LISTED else ""
            yield _Piece(_FINDING, text=f"{today}/ holds {', '.join(names[:_MOST_NAMES_LISTED])}{more}")
            return
        lines = self.search.lines(today) if today else []
        if lines is None or not self.search.may_show(path):
            yield _Piece(_FINDING, text=f"{today or path} cannot be shown")
            return
        old = redacted_lines(text) if (text := self.earlier_text(memory, path, last_checked)) else []
        for anchor in anchors:
            yield from self._symbol(anchor, today, lines)
        if today:
            lost = lost_passages(memory, path, "\n".join(old), "\n".join(lines))
            yield from _hunks(today, old, lines, lost, memory.text)
            for number, index in enumerate(lines_about(lines, memory.text)[:4]):
                yield _window(_BACKGROUND if number else _ANCHOR, today, lines, index, 1, 4)
            if not anchors and len(lines) <= _SHORT_FILE_LINES:
                yield _window(_BACKGROUND, today, lines, 0, 0, _SHORT_FILE_LINES)
        else:
            yield from self._successors(memory, path, old)

    def _symbol(self, anchor: Anchor, today: str | None, lines: list[str]) -> Iterator[_Piece]:
        name = _name(anchor)
        places = _places(lines, name)
        for number, index in enumerate(places[:2]):
            after = 1 if number else min(len(block_at(lines, index)), _DEFINITION_LINES)
            yield _window(_BACKGROUND if number else _ANCHOR, today or "", lines, index, 0, after)
        code = self.search.code(today) if today else None
        if code and not code.verdict(anchor.symbol):
            return
        if today and not places:
            yield _Piece(_FINDING, text=f"{name} no longer occurs in {today}")
            for alike in difflib.get_close_matches(name, set(re.findall(r"\w{3,}", "\n".join(lines))), 2):
                yield from (_window(_ANCHOR, today, lines, at, 1, 5) for at in _places(lines, alike)[:1])
        elsewhere = list(self._files_holding(name, today))
        yield from elsewhere
        if not elsewhere and not places:
            yield _Piece(_FINDING, text=f"a search of the other code files did not find {name}")

    def _files_holding(self, name: str, besides: str | None) -> Iterator[_Piece]:
        """Where a name is defined now, or else used."""
        codes = {
            path: self.search.code(path) for path in self.search.files_with(name)[:60] if path != besides
        }
        holders = {path: code for path, code in codes.items() if code and code.contains(name)}
        for path in sorted(holders, key=lambda path: not holders[path].defines(name))[:2]:
            lines = self.search.lines(path) or []
            yield from (_window(_ANCHOR, path, lines, index, 1, 8) for index in _places(lines, name)[:1])

    def _successors(self, memory: Memory, path: str, old: list[str]) -> Iterator[_Piece]:
        name = path.rpartition("/")[2]
        namesakes = [found for found in self.search.matches(name) if self._freshness.locate(found) == found]
        if 0 < len(namesakes) <= 3:
            yield _Piece(_FINDING, text=f"the name {name} is now found at {', '.join(namesakes)}")
        for index in lines_about(old, memory.text)[:1]:
            yield _Piece(_CHANGE, path, _marked("-", old[max(0, index - 1) : index + 6]))
        for likely in self.search.files_about(memory.text, 3):
            lines = self.search.lines(likely) or []
            yield from (
                _window(_CHANGE, likely, lines, at, 1, 5) for at in lines_about(lines, memory.text)[:2]
            )
        for defined in _DEFINITION.findall("\n".join(old))[:2]:
            yield from (piece._replace(rank=_BACKGROUND) for piece in self._files_holding(defined, None))


def _name(anchor: Anchor) -> str:
    """The symbol as a file spells it: `port` of `server.port`."""
    symbol = anchor.symbol.removeprefix(IMPORTED).rstrip(":")
    return symbol if is_piece(symbol) else symbol.rpartition(".")[2]


def _places(lines: list[str], name: str) -> list[int]:
    """Definitions and assignments first."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    assigned = re.compile(rf"""^\W*(?:\w+ ){{0,3}}{re.escape(name)}["']?\s*[:=]""")
    found = [index for index, line in enumerate(lines) if name in line and word.search(line)]
    return sorted(
        found, key=lambda at: not (name in _DEFINITION.findall(lines[at]) or assigned.match(lines[at]))
    )


def _window(rank: int, path: str, lines: list[str], index: int, before: int, after: int) -> _Piece:
    span = range(max(0, index - before), min(len(lines), index + after + 1))
    return _Piece(rank, path, lines=tuple((at + 1, _cut(lines[at])) for at in span if lines[at].strip()))


def _hunks(path: str, old: list[str], new: list[str], lost: list[str], text: str) -> Iterator[_Piece]:
    """The changes that are closest to the text's words, first those that took a lost passage away."""
    if not old or max(len(old), len(new)) > _MOST_DIFFED_LINES:
        return
    diff = "\n".join(map(_cut, list(difflib.unified_diff(old, new, lineterm="", n=1))[2:]))
    hunks = [hunk.strip("\n").split("\n") for hunk in re.split(r"(?m)^@@.*$", diff)[1:]]
    rows = [(hunk, at) for hunk in hunks for at in range(len(hunk))]
    lines = [hunk[at] for hunk, at in rows]
    removed = [flatten(line[1:]).rstrip(",") if line.startswith("-") else "" for line in lines]
    losses = [at for at, line in enumerate(removed) if len(line) > 3 and any(line in each for each in lost)]
    closest = lines_about(["" if line.startswith(" ") else line for line in lines], text)
    taken: list[int] = []
    for index in [*(at for at in closest if at in losses), *losses[:1], *closest[:4]]:
        hunk, at = rows[index]
        if len(taken) < 3 and not any(rows[t][0] is hunk and abs(t - index) < _HUNK_LINES for t in taken):
            taken.append(index)
            start = max(0, min(at - 3, len(hunk) - _HUNK_LINES))
            yield _Piece(
                _LOSS if len(taken) == 1 else _CHANGE, path, "\n".join(hunk[start : start + _HUNK_LINES])
            )


def _marked(sign: str, lines: list[str]) -> str:
    return "\n".join(sign + _cut(line) for line in lines)


def _cut(line: str) -> str:
    return shorten(line.rstrip(), _LINE_CHARS)


def _is_short(quote: str) -> bool:
    return 2 < len("".join(quote.split()).encode("utf-8", "replace")) < 2 * MIN_QUOTE_BYTES
