"""The routes that a project's sessions took, in one small file each. Light enough for the hooks."""

import os

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.client_settings import client_settings_files
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file, signature
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project
from dreamhooks._core.route import NO_ACCOUNT, Layer, Route, file_layer, mask, session_route


def save_route(project: Project, session: str, folder: str) -> None:
    """Saves the session's route. A hook of the session calls it with its launch folder, and it never raises."""
    try:
        folder = os.path.realpath(folder)
        route = session_route(_masked_layers(project, folder), folder, masked=True)
        known = saved_routes(project, session)
        if session and route.line not in (each.line for each in known):
            # A session that began logged out sent nothing until it logged in.
            kept = [each for each in known if each.name != route.name or each.account[:1] != NO_ACCOUNT]
            _write(session_route_path(project, session), [*kept, route])
    except (OSError, ValueError, DreamhooksError):
        pass  # a run then judges the session by its transcript and its folder


def saved_routes(project: Project, session: str) -> list[Route]:
    """The session's routes: more than one, if it was resumed under another login."""
    return _read(session_route_path(project, session))


def route_uses() -> dict[str, list[tuple[int, str]]]:
    """By a route's line: when each session that is on it took it, with the key of the session's project."""
    import glob

    uses: dict[str, list[tuple[int, str]]] = {}
    for path in glob.glob(os.path.join(glob.escape(data_dir()), "projects", "*", "routes", "*")):
        *_, project, _, session = path.split(os.sep)
        for route in _read(path)[-1:] if "." not in session else ():
            uses.setdefault(route.line, []).append((os.stat(path).st_mtime_ns, project))
    return uses


def usual_route(project: Project) -> Route | None:
    """The client's route by which this project's words last left."""
    return next(iter(_read(project.state_path("route"))), None)


def save_usual_route(project: Project, route: Route) -> None:
    _write(project.state_path("route"), [route])


def session_route_path(project: Project, session: str) -> str:
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in session[:100])
    return project.state_path("routes", name or "-")


def _masked_layers(project: Project, folder: str) -> list[Layer]:
    key = [(path, found) for path in client_settings_files(folder) if (found := signature(path))]
    cache = project.state_path("cache", "route")
    layers: list[Layer] | None = load_cache(cache, key) if key else []
    if layers is None:
        layers = [(origin, mask(values)) for origin, values in (file_layer(path) for path, _ in key)]
        save_cache(cache, key, layers)
    return layers


def _read(path: str) -> list[Route]:
    lines = (line.split(" ") for line in read_small(path).splitlines())
    return [Route(words[0], words[1], words[2]) for words in lines if len(words) == 3]


def _write(path: str, routes: list[Route]) -> None:
    replace_file(path, "\n".join(route.line for route in routes).encode("utf-8", "replace"), durable=False)
