"""What the hooks have delivered: one file per session, one line per item, and never a prompt's text."""

import os

from dreamhooks._core.clock import DAY, now
from dreamhooks._core.files import append_file, read_small, remove_file, replace_file
from dreamhooks._core.project import Project
from dreamhooks._store.inbox import file_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

CHANNELS = ("brief", "prompt", "file", "fix", "subagent", "guard", "news")
KEPT_DAYS = 365
BUDGETED = ("prompt", "file", "fix", "subagent")
UNFINISHED = "unfinished"  # its item is a session, and no memory
STARTED, COMPACTED = "started", "compacted"  # lines that only mark a moment
_MAX_FILE_BYTES = 4_000_000


class Delivery:
    __slots__ = ("agent", "at", "channel", "characters", "item", "session", "why")

    def __init__(
        self, at: float, session: str, channel: str, item: str, characters: int, why: str, agent: str = ""
    ) -> None:
        self.at = at
        self.session = session
        self.channel = channel
        self.item = item  # a memory's id or a record entry's key
        self.characters = characters
        self.why = why
        self.agent = agent  # a subagent, which has a context of its own

    def __repr__(self) -> str:
        return f"Delivery({', '.join(f'{name}={getattr(self, name)!r}' for name in self.__slots__)})"


just_logged: list[Delivery] = []  # by this process, which is one hook


def log_delivery(
    project: Project, session: str, channel: str, item: str, characters: int, why: str, agent: str = ""
) -> None:
    log_deliveries(project, session, channel, [(item, characters, why)], agent)


def log_deliveries(
    project: Project, session: str, channel: str, items: list[tuple[str, int, str]], agent: str = ""
) -> None:
    """Logs the deliveries in one write, so that hooks that run side by side cannot mix their lines."""
    at = int(now())
    rows = ((at, channel, item, characters, why, agent) for item, characters, why in items)
    lines = ("\t".join(" ".join(str(field).split()) for field in row) + "\n" for row in rows)
    just_logged.extend(Delivery(at, session, channel, *item, agent) for item in items)
    if items:
        append_file(_path(project, session), "".join(lines).encode("utf-8", "replace"))


def session_deliveries(project: Project, session: str) -> list[Delivery]:
    return _read(_path(project, session), session)


def logged_sessions(project: Project) -> list[str]:
    """The sessions that have a log, with the last to be written first."""
    return sorted(_sessions(project), key=lambda session: -os.path.getmtime(_path(project, session)))


def since_compaction(project: Project, session: str, agent: str = "") -> tuple[dict[str, str], int]:
    """The items in this context, each with its last channel, and what the session has spent of its budget.

    A file whose gotchas were given is among them as "file PATH".
    """
    items: dict[str, str] = {}
    spent = 0
    for delivery in _read(_path(project, session), session):
        if delivery.channel == COMPACTED:
            items, spent = items if agent else {}, 0
            continue
        if delivery.agent == agent:
            items[delivery.item] = delivery.channel
            if delivery.channel == "file":
                items[f"file {delivery.why}"] = "file"
        if delivery.channel in BUDGETED:
            spent += delivery.characters
    return items, spent


def list_deliveries(project: Project, channels: tuple[str, ...] = CHANNELS) -> list[Delivery]:
    """The deliveries of the last `KEPT_DAYS`, oldest first."""
    oldest = now() - KEPT_DAYS * DAY
    found = (each for session in _sessions(project) for each in _read(_path(project, session), session))
    return sorted((d for d in found if d.channel in channels and d.at >= oldest), key=lambda d: d.at)


def prune_deliveries(project: Project) -> None:
    oldest = now() - KEPT_DAYS * DAY
    for session in _sessions(project):
        path = _path(project, session)
        if os.path.getmtime(path) < oldest and all(each.at < oldest for each in _read(path, session)):
            remove_file(path)


def erase_deliveries(project: Project, session: str) -> None:
    remove_file(_path(project, session))


def erase_reasons(project: Project, is_erased: "Callable[[str], bool]") -> None:
    """Blanks the reasons that hold erased words.

    A reason may name the words that matched. Those of the other channels are our own, or a path.
    """
    for path in (_path(project, session) for session in _sessions(project)):
        rows = [line.split("\t") for line in read_small(path, _MAX_FILE_BYTES).split("\n")]
        found = [
            row for row in rows if len(row) == 6 and row[1] not in ("file", "guard") and is_erased(row[4])
        ]
        for row in found:
            row[4] = ""
        if found:
            replace_file(path, "\n".join(map("\t".join, rows)).encode("utf-8", "surrogateescape"))


def _path(project: Project, session: str) -> str:
    return project.state_path("deliveries", file_name(session))


def _sessions(project: Project) -> list[str]:
    try:
        return sorted(name for name in os.listdir(project.state_path("deliveries")) if "." not in name)
    except OSError:
        return []


def _read(path: str, session: str) -> list[Delivery]:
    rows = (line.split("\t") for line in read_small(path, _MAX_FILE_BYTES).split("\n"))
    return [
        Delivery(float(row[0]), session, row[1], row[2], int(row[3]), row[4], row[5])
        for row in rows
        if len(row) == 6 and row[0].isdecimal() and row[3].isdecimal()
    ]
