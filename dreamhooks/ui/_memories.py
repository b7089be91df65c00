"""The list of memories, one memory with why it is believed, and what can be done to it."""

from dataclasses import fields, replace
from typing import get_args

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from dreamhooks.core._errors import DreamhooksError, UsageError
from dreamhooks.core._guard import approved_guard
from dreamhooks.core._memory import MAX_TEXT_CHARS, Kind, Memory, Status, Trust, digest
from dreamhooks.recall.editing import _editing
from dreamhooks.recall.editing._sharing import as_overruled, find_memory
from dreamhooks.recall.freshness._freshness import Freshness
from dreamhooks.recall.guards._editing import set_guards
from dreamhooks.recall.session._explaining import explain_delivery
from dreamhooks.store._database import Database
from dreamhooks.store._ledger import get_run, history_of
from dreamhooks.store._schema import open_store
from dreamhooks.store._writer import Outdated
from dreamhooks.ui._catalogue import MOST_MATCHES, Catalogue, Filters
from dreamhooks.ui._page import changing, go_to, paged, project, render
from dreamhooks.ui._receipts import in_context

pages = Blueprint("memories", __name__)

_PAGE_SIZE = 40
_QUOTES_PER_PAGE = 10
_CHOICES = {
    "kind": get_args(Kind),
    "trust": get_args(Trust),
    "freshness": ("fresh", "stale", "unanchored"),
    "status": (*(status for status in get_args(Status) if status != "active"), "any"),
}
_ACTIONS = {
    "pin": ("pin", "Pinned. It goes first in the brief, and no task changes it."),
    "unpin": ("pin", "Unpinned."),
    "share": ("share", "Shared, without its quotes. Review the new file in .agent/ and commit it."),
    "forget": ("forget", "Forgotten. It is not delivered, and not learned again."),
    "restore": ("restore", "Restored."),
    "pause": ("guard", "The guard is paused. Its rule stays in the brief."),
    "resume": ("guard", "The guard is on again."),
}


@pages.get("/")
def listing() -> str:
    wanted = Filters(**{each.name: request.args.get(each.name, "").strip() for each in fields(Filters)})
    with open_store(project()) as db:
        catalogue = Catalogue(db, project())
        page = paged(catalogue.choose(wanted), _PAGE_SIZE)
        memories = catalogue.load([card.id for card in page.items])
    rows = [(memory, catalogue.freshness.problem(memory.anchors, memory.text)) for memory in memories]
    catalogue.freshness.save()
    return render(
        "memories.html",
        rows=rows,
        page=page,
        catalogue=catalogue,
        wanted=wanted,
        is_filtered=wanted != Filters(),
        choices=_CHOICES,
        most_matches=MOST_MATCHES,
        most_chars=MAX_TEXT_CHARS,
    )


@pages.post("/memories")
def remember() -> ResponseReturnValue:
    with changing("remember", "Remembered.") as db:
        memory = _editing.remember(db, project(), request.form["text"], by_user=True)
    return go_to(".detail", id=memory.id)


@pages.get("/memories/<id>")
def detail(id: str, typed: str | None = None, refusal: str = "") -> str:
    with open_store(project()) as db:
        try:
            memory = as_overruled(db, find_memory(db, project(), id))
        except DreamhooksError:
            abort(404)
        quotes = paged(memory.evidence[::-1], _QUOTES_PER_PAGE)
        receipts = [in_context(db, item) for item in quotes.items]
        history = [(entry, get_run(db, entry.run)) for entry in reversed(history_of(db, memory.id))]
    freshness = Freshness(project())
    return render(
        "memory.html",
        memory=memory,
        revision=_revision(memory),
        guard=approved_guard(memory),
        stale=freshness.problem(memory.anchors, memory.text),
        anchors=[(anchor, freshness.problem([anchor], memory.text)) for anchor in memory.anchors],
        quotes=quotes,
        receipts=receipts,
        history=history,
        delivery=explain_delivery(project(), memory),
        typed=typed,
        refusal=refusal,
        most_chars=MAX_TEXT_CHARS,
    )


@pages.post("/memories/<id>")
def change(id: str) -> ResponseReturnValue:
    action = request.form["action"]
    try:
        return go_to(".detail", id=_edit(id) if action == "edit" else _act(id, action))
    except DreamhooksError as error:
        status = 400 if isinstance(error, UsageError) else 409
        return detail(id, request.form.get("text"), str(error)), status


def _edit(id: str) -> str:
    with changing("edit", "Saved. It counts as yours from now on.") as db:
        return _editing.reword(db, project(), _as_seen(db, id), request.form["text"]).id


def _act(id: str, action: str) -> str:
    with changing(*(_ACTIONS.get(action) or abort(400))) as db:
        memories = [_as_seen(db, id)]
        if action == "forget":
            _editing.forget(db, memories)
        elif action == "restore":
            _editing.restore(db, memories)
        elif action == "share":
            _editing.share(db, project(), memories)
        elif action in ("pin", "unpin"):
            _editing.pin(db, memories, action == "pin")
        else:
            guard = approved_guard(memories[0]) or abort(400)
            set_guards(db, f"{action}d", [(memories[0], replace(guard, paused=action == "pause"))])
    return id


def _as_seen(db: Database, id: str) -> Memory:
    memory = as_overruled(db, find_memory(db, project(), id))
    if _revision(memory) != request.form["revision"]:
        raise Outdated(
            "This memory changed after the page was loaded, so nothing was saved.",
            "It is shown as it is now; try again if you still want to.",
        )
    return memory


def _revision(memory: Memory) -> str:
    """New evidence does not make a page stale."""
    return digest(memory.text, memory.status, memory.condition, memory.pinned)
