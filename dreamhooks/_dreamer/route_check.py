"""Whether a project's words may leave by the back end that a run has chosen.

A memory quotes its session, and most tasks show the model memories. So a request may carry the words of
any session in the store, unless it is known to hold one session's alone.
"""

import mmap
import os
import re
from collections import Counter
from contextlib import suppress
from functools import cache

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.route import Route
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._dreamer.model_access import backend_options
from dreamhooks._models.connection import connection_in
from dreamhooks._models.protocol import Backend, Routed
from dreamhooks._store.database import Database
from dreamhooks._store.routes import route_uses, saved_routes, session_route_path, usual_route
from dreamhooks._store.transcripts import TranscriptFile, known_transcripts
from dreamhooks._store.user import known_projects

# The client records the kind of host and of credential, and names neither.
_ROUTE_LINE = re.compile(rb'\n\{"type":"api-request-route","provider":"(\w+)","credential":"(\w+)"')
_CREDENTIALS = {
    "login": "a plan",
    "key": "a key or token",
    "token": "a key or token",
    "cloud": "a cloud account",
}
_GATEWAY = " at a gateway"


class WrongRoute(DreamhooksError):
    pass


class RouteCheck:
    """Decides, for one run, which sessions may go to the back end.

    For one run. With `asked_for`, the user named the `api` back end, and so chose its key over their login.
    """

    def __init__(
        self,
        project: Project,
        settings: Settings,
        backend: Backend,
        *,
        asked_for: str = "",
        unattended: bool = False,
        dry_run: bool = False,
    ) -> None:
        self._project = project
        self._settings = settings
        self._backend = backend
        self.route = backend.route if isinstance(backend, Routed) else None
        self._is_key_chosen = (asked_for or settings["backend"]).strip().lower() == "api"
        self._unattended = unattended
        self._dry_run = dry_run
        self._others: dict[str, str] = {}
        self._route_in = cache(self._configured_route)
        self._uses = cache(route_uses)

    def objection(self, db: Database, only_session: str = "") -> WrongRoute | None:
        route = self.route
        if route is None or _allows(self._settings, route):
            return None
        sessions = {only_session} if only_session else _stored_sessions(db)
        if unjudged := sessions - self._others.keys():
            files = {file.session: file for file in known_transcripts(db).values()}
            self._others |= {each: self._other_route(route, each, files.get(each)) for each in unjudged}
        if others := Counter(self._others[each] for each in sessions if self._others[each]):
            other, count = others.most_common(1)[0]
            return _refusal(f"{counted(count, 'session')} of this project went by {other}", route)
        usual = usual_route(self._project)
        if not sessions and usual and not self._matches(usual, route, is_guess=True):
            return _refusal(f"This project's dreams went by {_described(usual, route)}", route)
        return None

    def may_send_observation(self, db: Database, session: str) -> bool:
        """Whether an observation may go to this back end.

        The profile gathers words from every project, and each keeps to its own project's rules.
        """
        if self._backend.is_local or session in _stored_sessions(db):
            return True
        others = [project for project in known_projects() if project.key != self._project.key]
        homes = [project for project in others if saved_routes(project, session)] or others
        try:
            return all(self._would_send(home, session) for home in homes)
        except DreamhooksError:
            return False

    def _would_send(self, home: Project, session: str) -> bool:
        settings = load_settings(home)
        if settings.problems or home.is_off or settings["backend"] != self._settings["backend"]:
            return False
        if backend_options(settings) != backend_options(self._settings):
            return False
        if self.route is None or _allows(settings, self.route):
            return True
        routes = saved_routes(home, session) or [usual_route(home) or self._route_in(home.root)]
        return all(self._matches(each, self.route, home=home) for each in routes)

    def _other_route(self, route: Route, session: str, file: TranscriptFile | None) -> str:
        """How the session's words went, if that is not `route`."""
        if noted := saved_routes(self._project, session):
            return next((_described(each, route) for each in noted if not self._matches(each, route)), "")
        # No hook saw it, so all that is known of it must agree.
        for told in self._told_by_transcript(session, file):
            if not self._fits(told, route):
                return told
        folder = file.cwd if file and os.path.isdir(file.cwd) else self._project.root
        if not self._matches(configured := self._route_in(folder), route):
            return _described(configured, route)
        usual = usual_route(self._project)
        return _described(usual, route) if usual and not self._matches(usual, route, is_guess=True) else ""

    def _configured_route(self, folder: str) -> Route:
        connection = connection_in(folder)
        return connection.route_by_key if self.route and self.route.source == "key" else connection.route

    def _matches(
        self, known: Route, route: Route, *, is_guess: bool = False, home: Project | None = None
    ) -> bool:
        """Who types a command accepts another payer at the same host, unless a hook saw the session's own."""
        is_host_enough = self._is_key_chosen or (
            is_guess and not self._unattended and route.source != "login"
        )
        if is_host_enough:
            return known.host == route.host
        return known.line == route.line or self._was_renewed(known, route, home or self._project)

    def _was_renewed(self, old: Route, new: Route, home: Project) -> bool:
        """Whether the new credential has taken the old one's place in `home`.

        A key does not show its account. But two accounts are used side by side, and a renewed key only ever
        after the old one, in whichever project.
        """
        if not old.differs_in_credential_alone(new):
            return False
        before, after = (self._uses().get(route.line, []) for route in (old, new))
        is_used_there = any(project == home.key for _, project in after)
        return is_used_there and (not before or max(before) < min(after))

    def _fits(self, told: str, route: Route) -> bool:
        assert isinstance(self._backend, Routed)
        credential = "cloud" if route.is_cloud else "login" if self._backend.uses_plan else "key"
        is_same_payer = self._is_key_chosen or told.removesuffix(_GATEWAY) == _CREDENTIALS[credential]
        return is_same_payer and told.endswith(_GATEWAY) == route.is_custom

    def _told_by_transcript(self, session: str, file: TranscriptFile | None) -> list[str]:
        """The routes that a transcript shows.

        They are saved, because the client deletes a transcript long before its words leave the store.
        """
        path = session_route_path(self._project, session) + ".told"
        size, *told = read_small(path).split("\n")
        with suppress(OSError, ValueError):
            if file and size != str(file.size):
                with (
                    open(file.path, "rb") as saved,
                    mmap.mmap(saved.fileno(), 0, access=mmap.ACCESS_READ) as data,
                ):
                    records = {(host, kind.decode()) for host, kind in _ROUTE_LINE.findall(data)}
                told = sorted(
                    _CREDENTIALS[kind] + _GATEWAY * (host == b"customEndpoint")
                    for host, kind in records
                    if kind in _CREDENTIALS
                )
                if not self._dry_run:
                    replace_file(path, "\n".join([str(file.size), *told]).encode(), durable=False)
        return told


def _stored_sessions(db: Database) -> set[str]:
    """The ids of the stored sessions, with those whose conversation was pruned and that a memory still quotes."""
    query = """SELECT id FROM sessions UNION SELECT source FROM evidence
               WHERE position > 0 AND lineage != '' AND voice != 'code'"""
    return {session for (session,) in db.execute(query)}


def _allows(settings: Settings, route: Route) -> bool:
    return bool(settings["route"].strip().lower() == route.name)


def _described(known: Route, route: Route) -> str:
    return f"{known.name} under another account or credential" if known.name == route.name else known.name


def _refusal(history: str, route: Route) -> WrongRoute:
    return WrongRoute(
        f"{history}, and this run would go by {route.name}, so the work waits.",
        "Dream where that login is set, or allow this route here:"
        f" `dreamhooks config set route {route.name} --project`.",
    )
