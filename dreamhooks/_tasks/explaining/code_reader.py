"""Models get no tools. They name what they want to see, and this reads it for them, within a number of tokens."""

import os
import re
from collections.abc import Iterable
from itertools import zip_longest

from pydantic import BaseModel

from dreamhooks._core.project import Project
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._sources.code.code_search import CodeSearch, lines_about
from dreamhooks._sources.code.excerpts import Excerpts
from dreamhooks._text.prompting import one_line, shorten

MOST_WISHES = 8
_LINE_CHARS = 200
_PAGE_LINES = 160
_BEFORE, _AFTER = 4, 24

WISHES = f"""\
If you need to see more first, leave the rest of the answer empty and fill `read` with up to {MOST_WISHES} wishes. \
Each is a path (a file from its start, or a folder's names), a path with a line as in src/app.py:120 (the file from \
there), or a name or a few words to search for. <rounds_left> says how often you may still do so; at 0, answer from \
what you have."""

_Window = tuple[str, range]


class Wishful(BaseModel):
    read: list[str]


class CodeReader(CodeSearch):
    """What has been shown of the checkout so far."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.shown = Excerpts()

    @property
    def files(self) -> list[str]:
        return self._files

    def has(self, path: str) -> bool:
        """Whether the file exists. git still lists a file whose deletion is not staged."""
        return os.path.lexists(os.path.join(self._project.root, path))

    def grant(self, wishes: Iterable[str], most_tokens: int) -> None:
        """Shows what the model asked to read. Each wish gets its best window before any gets its second."""
        wanted = list(dict.fromkeys(wish.strip("` ")[:300] for wish in wishes))[:MOST_WISHES]
        for turn in zip_longest(*map(self._windows, wanted)):
            for path, span in filter(None, turn):
                most_tokens -= self.show(path, span, most_tokens)

    def show(self, path: str, span: range, most_tokens: int) -> int:
        """Returns the tokens that it took."""
        lines, known = self.lines(path) or [], self.shown.code.get(path, {})
        new = {
            at + 1: shorten(lines[at].rstrip(), _LINE_CHARS)
            for at in span
            if 0 <= at < len(lines) and lines[at].strip() and at + 1 not in known
        }
        tokens = estimate_tokens("\n".join(new.values())) + 2 * len(new)
        if not new or tokens > most_tokens:
            return 0
        self.shown.code[path] = known | new
        return tokens

    def _windows(self, wish: str) -> list[_Window]:
        written, line = re.sub(r":\d+(?:-\d+)?$", "", wish), re.search(r":(\d{1,7})(?:-\d+)?$", wish)
        for path in self.matches(written)[:1]:
            if names := self.names_in(path):
                self._find(f"{path}/ holds {shorten(', '.join(names), 1_000)}")
                return []
            if (lines := self.lines(path)) is None:
                self._find(f"{path} cannot be shown")
                return []
            start = max(0, int(line[1]) - 1) if line else 0
            self._find(f"{path} has {len(lines)} lines")
            return [(path, range(at, at + 40)) for at in range(start, start + _PAGE_LINES, 40)]
        windows = self._search(wish)
        if not windows:
            self._find(f"nothing was found for {wish}")
        return windows

    def _search(self, words: str) -> list[_Window]:
        paths = self.files_about(words, 6) if " " in words else []
        paths = paths or self._holders_of(words)[:4]
        places = [[(path, at) for at in lines_about(self.lines(path) or [], words)[:3]] for path in paths]
        in_turn = (place for turn in zip_longest(*places) for place in turn if place)
        return [(path, range(at - _BEFORE, at + _AFTER)) for path, at in in_turn]

    def _holders_of(self, name: str) -> list[str]:
        """The files that hold the name, those that define it first."""
        paths = [path for path in self.files_with(name)[:60] if self.may_show(path)]
        return sorted(paths, key=lambda path: not ((code := self.code(path)) and code.defines(name)))

    def _find(self, finding: str) -> None:
        if (line := one_line(finding)) not in self.shown.findings:
            self.shown.findings.append(line)
