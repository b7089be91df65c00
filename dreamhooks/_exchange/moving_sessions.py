"""The stored sessions in an export of everything, with all that says where their words may go."""

import json
import os
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

from dreamhooks._core.clock import YEAR_9999
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.settings import load_settings
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._core.turn import Speaker
from dreamhooks._dreamer.amendments import link_amendments
from dreamhooks._dreamer.record import conversation_entries, store_rulings
from dreamhooks._dreamer.transcript_owner import is_excluded
from dreamhooks._exchange.importers.own_export import leaves_checkout
from dreamhooks._search.record_entries import is_struck, read_entries
from dreamhooks._sources.transcripts.sweep import Places
from dreamhooks._sources.transcripts.windows import cut_windows, render_turns
from dreamhooks._store.conversations import (
    add_window,
    is_session_erased,
    list_sessions,
    move_to_backlog,
    reopen_unread_turns,
)
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.deliverable import parse_anchors
from dreamhooks._store.erased import add_erased_hashes, erased_hashes
from dreamhooks._store.inbox import kept_out_sessions
from dreamhooks._store.jobs import finish_jobs
from dreamhooks._store.kept_out import is_kept_out, keep_out, turn_ids_of
from dreamhooks._store.outlines import StoredOutline, get_outline, put_outline
from dreamhooks._store.record import put_entry
from dreamhooks._store.routes import session_route_path
from dreamhooks._store.schema import changing_store
from dreamhooks._store.transcripts import known_transcripts

OPENING = '{"carried": '  # of each line that this module writes
_LIMITING_SETTINGS = {"backend", "local.url", "api_url", "api_key_file", "transcripts.exclude"}
_Time = Annotated[float, Field(ge=0, lt=YEAR_9999)]
_Count = Annotated[int, Field(ge=0, lt=2**62)]
_Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]*$", max_length=500)]


class _Turn(NamedTuple):
    record: _Name
    line: _Count
    speaker: Speaker
    text: str
    at: _Time
    friction: bool


class MovedSession(BaseModel):
    carried: Literal["session"] = "session"
    id: _Name
    lineage: _Name
    backlog: bool
    outline: StoredOutline
    turns: list[_Turn]
    read_windows: list[tuple[_Name, _Name, _Name, _Count]]  # the key, first and last turn, and tokens
    finished_jobs: list[tuple[_Name, _Name]]  # so that no reading is paid for twice
    anchors: dict[str, list[tuple[str, str, str]]]  # by the key of the record's entry


class Routes(BaseModel):
    """Without them a dream would send the words, and the memories that quote them, by any login."""

    carried: Literal["routes"] = "routes"
    usual: str
    settings: list[_Name] = []  # only the names, since an export may not choose an endpoint
    by_session: dict[_Name, tuple[str, str, _Time]]  # as a hook saw it, as its transcript told, and when


class Marks(BaseModel):
    """What is never read, even if the client's transcripts move too. They hold no words."""

    carried: Literal["marks"] = "marks"
    erased: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9]+$")]]
    kept_out: dict[_Name, list[_Name]]


Carried = MovedSession | Routes | Marks
_CARRIED: TypeAdapter[Carried] = TypeAdapter(Annotated[Carried, Field(discriminator="carried")])


def as_line(carried: Carried) -> str:
    return json.dumps(carried.model_dump())


def from_line(line: str) -> Carried:
    """Raises ValueError if it is damaged."""
    return _CARRIED.validate_python(json.loads(line))


def marks() -> Marks:
    kept_out = {session: turn_ids_of(session) for session in sorted(kept_out_sessions())}
    return Marks(erased=sorted(erased_hashes()), kept_out=kept_out)


def routes_of(db: Database, project: Project) -> Routes:
    by_session = {}
    for (session,) in db.execute("SELECT id FROM sessions UNION SELECT source FROM evidence WHERE position"):
        path = session_route_path(project, session)
        seen, told = read_small(path), read_small(f"{path}.told")
        if seen or told:
            by_session[session] = (seen, told, os.path.getmtime(path) if seen else 0)
    chosen = sorted(load_settings(project).chosen.keys() & _LIMITING_SETTINGS)
    return Routes(usual=read_small(project.state_path("route")), settings=chosen, by_session=by_session)


def settings_left(project: Project, carried: list[Carried]) -> list[str]:
    """The settings that limited where the words went, and that this project lacks."""
    names = {name for each in carried if isinstance(each, Routes) for name in each.settings}
    return sorted(names & _LIMITING_SETTINGS - load_settings(project).chosen.keys())


def sessions_of(db: Database, project: Project) -> Iterator[MovedSession]:
    """The stored sessions, but for those that were excluded and the passages that a forgotten memory quotes."""
    settings = load_settings(project)
    if problem := settings.problems.get("") or settings.problems.get("transcripts.exclude"):
        raise DreamhooksError(problem, "Nothing is exported until that is mended.")
    places = Places(project, settings["transcripts.exclude"])
    excluded = {
        file.session for file in known_transcripts(db).values() if is_excluded(places, file, settings)
    }
    for session in list_sessions(db):
        if session.id in excluded or not _may_hold(db, session.id):
            continue
        struck = [each for each in read_entries(db, "WHERE source = ?", (session.id,)) if is_struck(db, each)]
        rows = db.execute(
            f"SELECT {', '.join(_Turn._fields)} FROM turns WHERE session = ? ORDER BY id", (session.id,)
        )
        outline = get_outline(db, session.id)
        anchors = db.execute("SELECT key, anchors FROM record WHERE source = ?", (session.id,)).fetchall()
        turns = [_Turn(*row) for row in rows if not any(e.holds(session.id, row["line"]) for e in struck)]
        jobs = db.execute(
            """SELECT task, key FROM finished_jobs WHERE key IN
               (SELECT key FROM windows WHERE session = ?1 UNION SELECT record FROM turns WHERE session = ?1)""",
            (session.id,),
        )
        yield MovedSession(
            id=session.id,
            lineage=session.lineage,
            backlog=session.backlog,
            outline=outline._replace(title="", tasks={}) if struck else outline,
            turns=turns,
            read_windows=list(_read_windows(db, session.id, {turn.record for turn in turns})),
            finished_jobs=[tuple(row) for row in jobs],
            anchors={k: parse_anchors(found) for k, found in anchors if all(k != e.key for e in struck)},
        )


def new_sessions(db: Database, carried: list[Carried]) -> list[MovedSession]:
    """Each session with only the turns that the store lacks, and that were not erased or pruned here."""
    known = {key for (key,) in db.execute("SELECT record FROM turns UNION ALL SELECT key FROM dropped")}
    return [
        each.model_copy(update={"turns": turns})
        for each in carried
        if isinstance(each, MovedSession)
        and _may_hold(db, each.id)
        and (turns := [turn for turn in each.turns if turn.record not in known])
    ]


def take_limits(project: Project, carried: list[Carried]) -> None:
    """Adds the routes and marks. Call it before any words arrive."""
    for each in carried:
        if isinstance(each, Marks):
            add_erased_hashes(each.erased)
            for session, turn_ids in each.kept_out.items():
                keep_out(session, sorted({*turn_ids} - {*turn_ids_of(session)}), durable=False)
        elif isinstance(each, Routes):
            _write_if_new(project.state_path("route"), each.usual)
            for session, (seen, told, at) in each.by_session.items():
                path = session_route_path(project, session)
                _write_if_new(f"{path}.told", told)
                if _write_if_new(path, seen):
                    os.utime(path, (at, at))  # the order of use tells a renewed key from a second account


def take_sessions(project: Project, sessions: list[MovedSession]) -> None:
    """Stores the sessions with their entries of the record, so that they are found before any dream."""
    anchors = {key: found for session in sessions for key, found in session.anchors.items()}
    with changing_store(project) as db, transaction(db):
        for session in sessions:
            _add(db, session)
        for entry in list(conversation_entries(db)):
            found = (Anchor(*each) for each in anchors.get(entry.key, ()))
            put_entry(db, entry, [anchor for anchor in found if not leaves_checkout(anchor)])
        store_rulings(db)
        link_amendments(db)


def _add(db: Database, session: MovedSession) -> None:
    db.execute(
        """INSERT INTO sessions (id, lineage, last_at, backlog, ended) VALUES (?, ?, ?, ?, 1)
           ON CONFLICT (id) DO UPDATE SET last_at = max(last_at, excluded.last_at)""",
        (session.id, session.lineage, max(turn.at for turn in session.turns), session.backlog),
    )
    reopen_unread_turns(db, session.id)
    db.executemany(
        f"INSERT OR IGNORE INTO turns (session, {', '.join(_Turn._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(session.id, *turn._replace(text=_safe(turn.text))) for turn in session.turns],
    )
    db.executemany(
        """INSERT OR IGNORE INTO windows SELECT ?1, first.session, first.id, last.id, ?4
           FROM turns AS first, turns AS last WHERE first.record = ?2 AND last.record = ?3""",
        session.read_windows,
    )
    for task, key in session.finished_jobs:
        finish_jobs(db, task, [key])
    if unread := reopen_unread_turns(db, session.id):
        move_to_backlog(db, [session.id])  # the settings stayed behind, so it waits until the user asks
    for window in cut_windows(unread):
        add_window(db, session.id, window, estimate_tokens(render_turns(window)))
    branch, title, tasks, is_interrupted = session.outline
    tasks = {number: _safe(words) for number, words in tasks.items()}
    put_outline(db, session.id, StoredOutline(_safe(branch), _safe(title), tasks, is_interrupted), ())


def _read_windows(db: Database, session: str, kept: set[str]) -> Iterator[tuple[str, str, str, int]]:
    for key, first, last, tokens in db.execute(
        """SELECT key, first_turn, last_turn, tokens FROM windows
           WHERE session = ? AND key IN (SELECT key FROM finished_jobs WHERE task = 'extract')""",
        (session,),
    ).fetchall():
        query = "SELECT record FROM turns WHERE session = ? AND id BETWEEN ? AND ? ORDER BY id"
        if records := [each for (each,) in db.execute(query, (session, first, last)) if each in kept]:
            yield key, records[0], records[-1], tokens


def _may_hold(db: Database, session: str) -> bool:
    return not (is_kept_out(session) or is_session_erased(db, session))


def _safe(text: str) -> str:
    return redact(text.encode("utf-8", "replace").decode())


def _write_if_new(path: str, text: str) -> bool:
    if is_new := bool(text) and not os.path.exists(path):
        replace_file(path, text.encode("utf-8", "replace"), durable=False)
    return is_new
