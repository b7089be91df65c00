"""Finds what a memory cites in the code."""

from collections.abc import Iterable

from dreamhooks.core._memory import Anchor
from dreamhooks.core._project import Project
from dreamhooks.recall._checkout import read_source
from dreamhooks.recall._code import Code


class AnchorFinder:
    def __init__(self, project: Project) -> None:
        self._root = project.root

    def find(self, text: str, hints: Iterable[Anchor] = ()) -> tuple[Anchor, ...]:
        cited = [Anchor(word.strip("`'\"(),.")) for word in text.split() if "/" in word]
        return tuple(dict.fromkeys(anchor for anchor in (*cited, *hints) if self._holds(anchor)))

    def _holds(self, anchor: Anchor) -> bool:
        source = read_source(self._root, anchor.path)
        if source is None:
            return False
        return not anchor.symbol or not Code(anchor.path, source).verdict(anchor.symbol, anchor.value)
