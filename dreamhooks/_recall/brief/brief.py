"""Fits the draft into the brief's budget, checking each memory against this checkout on the way."""

from dreamhooks._core.project import Project
from dreamhooks._freshness.freshness import Freshness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

# The client takes 10,000 UTF-16 units. No text has more of those than it has UTF-8 bytes.
_CLIENT_CAP_BYTES = 9_900
_OPENING = "<dreamhooks-brief>\n"
_CLOSING = "</dreamhooks-brief>"
# So many entries in a row that do not fit mean that the brief is full.
_MISSES_WHEN_FULL = 3


class Brief:
    def __init__(self, project: Project, max_bytes: int) -> None:
        self.max_bytes = capped(max_bytes)
        self.section_bytes: dict[str, int] = {}
        self.shown: list[str] = []  # memory ids
        self.withheld: dict[str, str] = {}  # memory id to reason
        self._freshness = Freshness(project)
        self._body = ""
        self._room = self.max_bytes - len(_OPENING + _CLOSING)

    @property
    def text(self) -> str:
        return _OPENING + self._body + _CLOSING if self._body else ""

    def fill(
        self, draft: "dict[str, Any]", only: "Collection[str]" = (), *, compacted: bool = False
    ) -> "Brief":
        background_room = self.max_bytes // 3
        for name, heading, is_background, after_compaction, entries in draft["sections"]:
            if (only and name not in only) or (after_compaction and not compacted and name not in only):
                continue
            used = self._add_section(
                heading, entries, min(self._room, background_room) if is_background else self._room
            )
            self._room -= used
            background_room -= used if is_background else 0
            if used:
                self.section_bytes[name] = used
        self._freshness.save()
        return self

    def _add_section(self, heading: str, entries: "list[Any]", room: int) -> int:
        lead = f"## {heading}\n"
        used = misses = 0
        for line, memory, anchors, is_rule, shorter in entries:
            problem = self._freshness.problem(anchors, line) if anchors else ""
            if problem and not is_rule:
                self.withheld[memory] = problem
                continue
            remark = f"may be outdated: {problem}" if problem else self._renames(anchors, line)
            flag = f" ({' '.join(remark.split()).replace('<', '‹')})" if remark else ""
            addition = f"{lead}{line}{flag}\n"
            if shorter and used + _size(addition) > room:
                addition = f"{lead}{shorter}{flag}\n"
            if used + _size(addition) > room:
                misses += 1
                if misses >= _MISSES_WHEN_FULL and room - used < self.max_bytes // 10:
                    break
                continue
            self._body += addition
            used += _size(addition)
            lead, misses = "", 0
            if memory:
                self.shown.append(memory)
        return used

    def _renames(self, anchors: "list[Any]", line: str) -> str:
        """Or the agent would look for the file under its old name."""
        renames = self._freshness.renames
        if not renames:
            return ""
        cited = dict.fromkeys(path for path, _, _ in anchors if path in renames)
        return "; ".join(
            f"{path} is now {renames[path]}" for path in cited if path.rpartition("/")[2] in line
        )


def capped(max_bytes: int) -> int:
    """0 asks for as much as the client takes."""
    return min(max_bytes or _CLIENT_CAP_BYTES, _CLIENT_CAP_BYTES)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
