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
    def __init__(self, project: Project, max_bytes: int, folder: str = "") -> None:
        """`folder` is where the session started, if that may be below the root."""
        self._project, self._folder = project, folder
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
        background_room, is_crowded = self.max_bytes // 3, False
        elsewhere = self._confined_elsewhere(draft.get("confined", {}))
        for name, heading, flags, entries in draft["sections"]:
            if elsewhere:
                entries = [entry for entry in entries if entry[1] not in elsewhere]
            is_background, is_leading, gives_way, after_compaction = flags
            if name not in only and (
                only or (after_compaction and not compacted) or (gives_way and is_crowded)
            ):
                continue
            most = background_room if is_background else self.max_bytes * 3 // 4 if is_leading else self._room
            used, has_more = self._add_section(heading, entries, min(self._room, most))
            is_crowded |= is_leading and has_more
            self._room -= used
            background_room -= used if is_background else 0
            if used:
                self.section_bytes[name] = self.section_bytes.get(name, 0) + used
        self._freshness.save()
        return self

    def _confined_elsewhere(self, confined: dict[str, tuple[str, ...]]) -> set[str]:
        """The memories that wait for a file, because the session did not start in their part of the checkout."""
        if not (confined and self._folder) or self._folder == self._project.root:
            return set(confined)
        from dreamhooks._guards.matching import path_matches
        from dreamhooks._guards.steps import Checkout

        here = Checkout(self._project.root).relative(self._folder)
        return {
            memory
            for memory, globs in confined.items()
            if not (here and any(path_matches(_folder_of(glob), here) for glob in globs))
        }

    def _add_section(self, heading: str, entries: "list[Any]", room: int) -> tuple[int, bool]:
        """The bytes used, and whether an entry did not fit. Groups come in the order of their best entries."""
        groups: dict[str, list[tuple[str, str]]] = {}
        used = misses = 0
        has_more, already = False, set(self.shown)
        for line, memory, anchors, is_rule, shorter, group in entries:
            flag = None if memory in already else self._flag(line, memory, anchors, is_rule)
            if flag is None:
                continue
            lead = ("" if groups else f"## {heading}\n") + (
                f"### {group}\n" if group and group not in groups else ""
            )
            addition = f"{line}{flag}\n"
            if shorter and used + _size(lead + addition) > room:
                addition = f"{shorter}{flag}\n"
            if used + _size(lead + addition) > room:
                misses, has_more = misses + 1, True
                if misses >= _MISSES_WHEN_FULL and room - used < self.max_bytes // 10:
                    break
                continue
            groups.setdefault(group, []).append((lead + addition, memory))
            used, misses = used + _size(lead + addition), 0
        for text, memory in (each for members in groups.values() for each in members):
            self._body += text
            self.shown += [memory] if memory else []
        return used, has_more

    def _flag(self, line: str, memory: str, anchors: "list[Any]", is_rule: bool) -> str | None:
        """What the code has to add to an entry, or None if the entry is withheld."""
        problem = self._freshness.problem(anchors, line) if anchors else ""
        if problem and not is_rule:
            self.withheld[memory] = problem
            return None
        remark = f"may be outdated: {problem}" if problem else self._renames(anchors, line)
        return f" ({' '.join(remark.split()).replace('<', '‹')})" if remark else ""

    def _renames(self, anchors: "list[Any]", line: str) -> str:
        """The new paths of the files that the line names, so that the agent does not look under the old ones."""
        renames = self._freshness.renames
        if not renames:
            return ""
        cited = dict.fromkeys(path for path, _, _ in anchors if path in renames)
        return "; ".join(
            f"{path} is now {renames[path]}" for path in cited if path.rpartition("/")[2] in line
        )


def _folder_of(glob: str) -> str:
    """The glob without its pattern for files: `api/**/*.ts` gives `api/**`."""
    folder, _, name = glob.rpartition("/")
    return f"{folder}/**" if "*" in name and folder.strip("*") else glob


def capped(max_bytes: int) -> int:
    """The brief's size in bytes. 0 asks for as much as the client takes."""
    return min(max_bytes or _CLIENT_CAP_BYTES, _CLIENT_CAP_BYTES)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
