"""What every delivery shares: the freshness check, the session's budget, our tags, and the note of it."""

from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._store.deliveries import BUDGETED, log_deliveries, since_compaction
from dreamhooks._text.prompting import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from dreamhooks._freshness.freshness import Freshness

    Anchors = Sequence[tuple[str, str, str]]

MAX_CHARS = 1_500
_OPENING, _CLOSING = "<dreamhooks-recall>\n", "\n</dreamhooks-recall>"
_GIT_PATIENCE_SECONDS = 0.3


class Parcel:
    """One hook's delivery to one context."""

    def __init__(
        self,
        project: Project,
        settings: Settings,
        channel: str,
        session: str,
        agent: str = "",
        most_chars: int = MAX_CHARS,
    ) -> None:
        self.project = project
        self.session = session
        self.given, spent = since_compaction(project, session, agent)
        left = settings["recall.session_chars"] - spent if channel in BUDGETED else MAX_CHARS
        self.room: int = min(MAX_CHARS, most_chars, left) - len(_OPENING + _CLOSING)
        self._channel = channel
        self._agent = agent
        self._heading = ""
        self._parts: list[tuple[str, str, str]] = []  # item, text, why
        self._freshness: Freshness | None = None

    def head(self, heading: str) -> None:
        """Says what the following items are. It is left out if none follows."""
        self.room += len(self._heading)
        self._heading = f"{one_line(heading)}\n"
        self.room -= len(self._heading)

    def add(self, item: str, text: str, why: str) -> bool:
        """Adds an item whole or not at all, and returns which. Pass other people's words through `one_line`."""
        if len(text) >= self.room:
            return False
        self._parts.append((item, self._heading + text, why))
        self._heading = ""
        self.room -= len(text) + 1
        return True

    def checked(self, line: str, anchors: "Anchors", *, is_rule: bool) -> str:
        """The line as the brief would have it: nothing for a stale memory, and a flag for a stale rule."""
        problem = self.problem(anchors, line)
        if not problem:
            return line
        return f"{line} (may be outdated: {problem})" if is_rule else ""

    def problem(self, anchors: "Anchors", text: str) -> str:
        if not anchors:
            return ""
        if not self._freshness:
            from dreamhooks._freshness.freshness import Freshness

            self._freshness = Freshness(self.project, _GIT_PATIENCE_SECONDS)
        return one_line(self._freshness.problem(anchors, text))

    def finish(self) -> str:
        """The text for the agent. What cannot be noted is not delivered, since it would come every time."""
        if self._freshness:
            self._freshness.save()
        if not self._parts:
            return ""
        given = since_compaction(self.project, self.session, self._agent)[0]
        if any(given.get(item) != self.given.get(item) for item, _, _ in self._parts):
            return ""  # a hook that ran alongside was first
        text = _OPENING + "\n".join(text for _, text, _ in self._parts) + _CLOSING
        sizes = [len(text) + 1 for _, text, _ in self._parts]
        sizes[0] += len(text) - sum(sizes)
        items = [(item, size, why) for (item, _, why), size in zip(self._parts, sizes, strict=True)]
        log_deliveries(self.project, self.session, self._channel, items, self._agent)
        return text
