"""What the pages share: their project, links, paging and notices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from flask import current_app, flash, g, render_template, request, url_for
from werkzeug import Response
from werkzeug.utils import redirect

from dreamhooks._actions.submit import Submitted
from dreamhooks._core.printable import printable
from dreamhooks._core.project import Project
from dreamhooks._recall.brief.draft import refresh_brief
from dreamhooks._text.prompting import shorten
from dreamhooks._ui.state import Dashboard

Item = TypeVar("Item")
_MAX_NOTICE_CHARS = 600  # it travels in a cookie


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: Sequence[Item]
    number: int
    last: int
    total: int


def dashboard() -> Dashboard:
    state: Dashboard = current_app.extensions["dashboard"]
    return state


def project() -> Project:
    current: Project = g.project
    return current


def render(template: str, **values: Any) -> str:
    return printable(render_template(template, **values).replace("\r\n", "\n"))


def here(**changed: object) -> str:
    """This page's address with other arguments. None removes one."""
    arguments = {name: value for name, value in (request.args.to_dict() | changed).items() if value}
    return f"{request.script_root}{quote(request.path)}{'?' * bool(arguments)}{urlencode(arguments)}"


def go_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), 303)


def go_back(endpoint: str) -> Response:
    """To the page that sent the form, with its search and filters, or else to `endpoint`."""
    back = request.form.get("back", "")
    is_ours = back.startswith(url_for("impact.listing")) and back.isprintable()
    return redirect(back, 303) if is_ours else go_to(endpoint)


def label_of(checkout: Project) -> str:
    """Its name, or as much of its path as tells it from its namesakes."""
    others = [
        each for each in g.projects.values() if each.name == checkout.name and each.root != checkout.root
    ]
    if not others:
        return checkout.name
    parts = PurePath(checkout.root).parts
    for size in range(1, len(parts)):
        if all(PurePath(each.root).parts[-size:] != parts[-size:] for each in others):
            return "/".join(parts[-size:])
    return checkout.root


def paged(items: Sequence[Item], size: int, argument: str = "page") -> Page[Item]:
    last = max(1, math.ceil(len(items) / size))
    number = min(max(request.args.get(argument, 1, type=int), 1), last)
    return Page(items[(number - 1) * size : number * size], number, last, len(items))


def tell(message: str, *, is_problem: bool = False, run: int | None = None) -> None:
    """Leaves a notice for the next page. With a run, it offers to undo that."""
    flash([shorten(message, _MAX_NOTICE_CHARS), run], "problem" if is_problem else "done")  # type: ignore[arg-type]


def tell_of(submitted: Submitted, done: str) -> None:
    """Says that a change is made, with its cautions, and offers to undo its run."""
    refresh_brief(project())
    tell(" ".join([done, *submitted.cautions]), run=submitted.run)
