"""What the user has just taught, for a context that lacks it: a parallel session, or one that was compacted."""

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.clock import now
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._store.deliveries import COMPACTED, STARTED, log_delivery, session_deliveries
from dreamhooks._store.location import USER_WIDE, store_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from dreamhooks._recall.session.delivery import Parcel

    # When it was last said, its number, its id with those merged into it, and the sessions that said it.
    Taught = tuple[float, int, list[str], list[str]]

_HEADING = "What the user has just said here or in another session (it outranks earlier memories):"
_MOST_TAUGHT = 8
# What was said shortly before a session began may be mined after its brief. /clear goes on with a day's work.
_SECONDS_BEFORE_START, _SECONDS_BEFORE_CLEAR = 900, 12 * 3600


def note_start(project: Project, session: str, source: str) -> None:
    """Notes from when on the user's words are news to the session. Call it before the brief is made."""
    since = now() - (_SECONDS_BEFORE_CLEAR if source == "clear" else _SECONDS_BEFORE_START)
    if source != "clear":
        since = max([since, *(each[0] for store in (project, USER_WIDE) for each in _latest(store))])
    log_delivery(project, session, COMPACTED if source == "compact" else STARTED, repr(since), 0, "")


def recall_news(project: Project, settings: Settings, session: str, most_chars: int = 10_000) -> str:
    taught = [(store, each) for store in (project, USER_WIDE) for each in _latest(store)]
    if not (taught and settings["recall.prompts"]):
        return ""
    log = session_deliveries(project, session)
    since = next((float(each.item) for each in log if each.channel == STARTED), float("inf"))
    if not (taught := [(store, each) for store, each in taught if each[0] > since]):
        return ""
    from dreamhooks._recall.session.delivery import Parcel

    compacted_at = max((each.at + 1 for each in log if each.channel == COMPACTED), default=0)
    parcel = Parcel(project, settings, "news", session, most_chars=most_chars)
    parcel.head(_HEADING)
    for store, (at, number, ids, sessions) in sorted(taught, key=lambda pair: -pair[1][0]):
        is_in_context = session in sessions and at > compacted_at
        if not is_in_context and parcel.given.keys().isdisjoint(ids):
            _add(store, number, parcel)
    return parcel.finish()


def _add(store: Project, number: int, parcel: "Parcel") -> None:
    from dreamhooks._recall.session.recalled import recalled_memories
    from dreamhooks._store.hook_connection import peek

    for memory in peek(store, lambda db: recalled_memories(db, [number])) or ():
        if line := memory.line(parcel, even_own=True):
            parcel.add(memory.id, line, "you said it lately, and this context lacked it")


def _latest(store: Project) -> "list[Taught]":
    """The memories that the user said last. They are cached, so that a short prompt need not open the store."""
    if not (key := store_signature(store)):
        return []
    cache = store.state_path("cache", "taught")
    taught: list[Taught] | None = load_cache(cache, key)
    if taught is None:
        from dreamhooks._store.hook_connection import peek

        taught = peek(store, _read_latest)
        if taught is not None:
            save_cache(cache, key, taught)
    return taught or []


def _read_latest(db: "Connection") -> "list[Taught]":
    from dreamhooks._store.deliverable import DELIVERABLE, PROFILE_HOME

    taught = []
    for number, memory in db.execute(
        f"""SELECT number, id FROM memories
            WHERE {DELIVERABLE} AND author IN ('model', 'rules', 'user') AND home != ?
            AND EXISTS (SELECT 1 FROM evidence WHERE memory = id AND voice = 'user')
            ORDER BY confirmed_at DESC LIMIT {_MOST_TAUGHT}""",
        (PROFILE_HOME,),
    ).fetchall():
        at, *sessions = db.execute(
            "SELECT at, source, lineage FROM evidence WHERE memory = ? AND voice = 'user' ORDER BY at DESC",
            (memory,),
        ).fetchone()
        merged = db.execute(
            "SELECT id FROM memories WHERE status = 'merged' AND confirmed_at = ? AND replaced_by = ?",
            (at, memory),
        )
        taught.append((at, number, [memory, *(row[0] for row in merged)], sessions))
    return taught
