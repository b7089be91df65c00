"""Puts the pages together, and turns every failure into a page that says what to do."""

import os
import secrets
import threading
import time
from contextlib import suppress
from typing import Any

from flask import Blueprint, Flask, Response, abort, g, request
from werkzeug import Response as AnyResponse
from werkzeug.exceptions import HTTPException
from werkzeug.utils import redirect

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.discovery import discover
from dreamhooks._core.errors import DreamhooksError, StoreError, spell
from dreamhooks._core.project import find_project
from dreamhooks._store.proposals import count_open_proposals
from dreamhooks._store.schema import open_store
from dreamhooks._ui.acting import revision
from dreamhooks._ui.keys import HOST, checkout_key, same
from dreamhooks._ui.page import dashboard, go_to, here, label_of, render
from dreamhooks._ui.state import Dashboard
from dreamhooks._ui.wording import FILTERS

server = Blueprint("server", __name__)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, our own forms would send `Origin: null`
    "X-Content-Type-Options": "nosniff",
}
_READING = ("GET", "HEAD")


def create_app(state: Dashboard) -> Flask:
    """The dashboard's application. Each module of this package adds its routes through a `pages` blueprint."""
    app = Flask(__name__)
    app.extensions["dashboard"] = state
    app.config.update(
        SECRET_KEY=secrets.token_bytes(),
        SESSION_COOKIE_NAME=f"{state.launch.cookie}-notices",
        SESSION_COOKIE_PATH=state.launch.mount,
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(FILTERS, revision=revision)
    app.jinja_env.globals.update(here=here, label_of=label_of, open_proposals=_open_proposals)
    app.before_request(admit)
    app.register_blueprint(server)
    for pages in discover("dreamhooks._ui", "pages"):
        app.register_blueprint(pages, url_prefix="/<project_key>")
    return app


@server.get("/")
def home() -> AnyResponse:
    known = dashboard().projects()
    key = next((each for each in (*reversed(dashboard().opened), *known) if each in known), None)
    return go_to("impact.listing", project_key=key or abort(404))


@server.get("/alive")
def alive() -> tuple[str, int]:
    return "", 204


@server.post("/projects")
def open_project() -> tuple[str, int]:
    opened = find_project(os.fsdecode(request.get_data()))
    key = checkout_key(opened)
    dashboard().opened = {k: each for k, each in dashboard().opened.items() if k != key} | {key: opened}
    return "", 204


@server.post("/stop")
def stop() -> tuple[str, int]:
    if dashboard().has_running_job:
        return "", 409
    dashboard().stopping.set()
    return "", 204


@server.app_url_value_preprocessor
def _take_project_key(endpoint: str | None, values: dict[str, Any] | None) -> None:
    g.project_key = (values or {}).pop("project_key", None)


@server.app_url_defaults
def _keep_project_key(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint != "static" and not endpoint.startswith("server."):
        values.setdefault("project_key", g.project_key)


@server.before_app_request
def _begin() -> None:
    """Sets up a request that was admitted. Only those count, so that strangers cannot keep the server alive."""
    dashboard().requests.add(threading.get_ident())
    dashboard().last_used = time.monotonic()
    if g.project_key:
        g.projects = dashboard().projects()
        if g.project_key not in g.projects and (root := dashboard().former_root(g.project_key)):
            raise DreamhooksError(
                f"This project was in {root}, which is gone.",
                "If it has moved, run `dreamhooks doctor --repair` and `dreamhooks ui` in its new folder.",
            )
        g.project = g.projects.get(g.project_key) or abort(404)


@server.teardown_app_request
def _end(error: BaseException | None) -> None:
    dashboard().requests.discard(threading.get_ident())


@server.after_app_request
def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint == "static" and response.status_code == 200:
        response.headers["Cache-Control"] = "private, max-age=86400"  # each launch has addresses of its own
    return response


@server.app_errorhandler(Exception)
def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status = error.code or 400
        problem = "There is nothing at this address." if status == 404 else f"{error.name}."
    elif isinstance(error, DreamhooksError | OSError):
        status, problem = 409, str(error)
    else:
        status, problem = 500, f"dreamhooks met a bug. The details are in {log_bug('ui', error)}."
    typed = ""
    with suppress(HTTPException):
        typed = request.form.get("text", "")
    g.projects = dashboard().projects()
    return render("problem.html", problem=problem, typed=typed), status


def _open_proposals() -> int:
    try:
        with open_store(g.project, patience=0.2) as db:
            return count_open_proposals(db)
    except StoreError:
        return 0  # the page itself says what is wrong


def admit() -> AnyResponse | None:
    """Runs before every request. A response ends it."""
    state = dashboard()
    if problem := _foreignness(state.launch.port):
        return _refusal(problem)
    held = request.cookies.get(state.launch.cookie, "")
    if "token" in request.args and request.method in _READING:
        held = _best_of(state, held, request.args["token"])
    g.can_change = same(held, state.launch.token)
    if not (g.can_change or same(held, state.launch.viewer_token)):
        return _refusal("This link has no valid token, or has been used. `dreamhooks ui` gives a new one.")
    if request.method not in _READING:
        return None if g.can_change else _refusal("This link only shows. To change things, type `/dream ui`.")
    if "token" not in request.args:
        return None
    response = redirect(here(token=None), 303)
    response.set_cookie(state.launch.cookie, held, path=state.launch.mount, httponly=True, samesite="Lax")
    return response


def _foreignness(port: int) -> str:
    host, origin = request.headers.get("Host"), request.headers.get("Origin")
    if host not in [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]:
        return f"The dashboard answers only as {HOST}:{port}."
    is_embedded = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and (
        request.headers.get("Sec-Fetch-Dest") != "document"
    )
    if is_embedded or (origin != f"http://{host}" and (origin or request.method not in _READING)):
        return "The dashboard takes no requests from other pages."
    return ""


def _best_of(state: Dashboard, held: str, offered: str) -> str:
    with state.lock:
        is_ticket = state.launch.is_ticket(offered) and offered not in state.used_tickets
        if is_ticket:
            state.used_tickets.add(offered)
    if is_ticket or same(held, state.launch.token) or same(offered, state.launch.token):
        return state.launch.token
    return offered if same(offered, state.launch.viewer_token) else held


def _refusal(message: str) -> Response:
    return Response(spell(message) + "\n", 403, mimetype="text/plain")
