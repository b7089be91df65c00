"""Who may see the pages, and who may change things."""

from flask import Response, g, request
from werkzeug import Response as AnyResponse
from werkzeug.utils import redirect

from dreamhooks.core._errors import spell
from dreamhooks.ui._keys import HOST, same
from dreamhooks.ui._page import dashboard, here
from dreamhooks.ui._state import Dashboard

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
