"""The list of memories, one memory with why it is believed, and what can be done to it."""

from dataclasses import fields
from typing import NamedTuple, get_args

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from dreamhooks._actions import editing
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import MAX_TEXT_CHARS, Evidence, Kind, Memory, Status, Trust, digest
from dreamhooks._core.turn import Turn
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._guards.editing import switch_guards
from dreamhooks._guards.guard import approved_guard, guard_of
from dreamhooks._offline.voices import with_voices
from dreamhooks._reports.delivery_reasons import explain_delivery
from dreamhooks._store.conversations import session_turns
from dreamhooks._store.database import Database
from dreamhooks._store.fitting import Outdated
from dreamhooks._store.ledger import get_run, history_of
from dreamhooks._store.schema import open_store
from dreamhooks._team.sharing import as_overruled, find_memory
from dreamhooks._text.prompting import shorten
from dreamhooks._text.quotes import find_quote
from dreamhooks._ui.catalogue import MOST_MATCHES, Catalogue, Filters
from dreamhooks._ui.page import go_to, paged, project, render, tell_of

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
    "pin": "Pinned. It goes first in the brief, and no task changes it.",
    "unpin": "Unpinned.",
    "share": "Shared, without its quotes. Review the new file in .agent/ and commit it.",
    "forget": "Forgotten. It is not delivered, and not learned again.",
    "restore": "Restored.",
    "pause": "The guard is paused. Its rule stays in the brief.",
    "resume": "The guard is on again.",
}

_AROUND_CHARS = 280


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
    submitted = editing.remember(project(), request.form["text"], by_user=True)
    tell_of(submitted, "Remembered.")
    return go_to(".detail", id=submitted.sole_outcome().memory.id)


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
    submitted = editing.reword(project(), _as_seen(id), request.form["text"], by_user=True)
    tell_of(submitted, "Saved. It counts as yours from now on.")
    return next((edit.memory.id for edit in submitted.sole_outcome().change.edits), id)


def _act(id: str, action: str) -> str:
    done, memories = _ACTIONS.get(action) or abort(400), [_as_seen(id)]
    if action in ("pin", "unpin"):
        submitted = editing.pin(project(), memories, action == "pin", by_user=True)
    elif action in ("pause", "resume"):
        if not approved_guard(memories[0]):
            abort(400)
        submitted = switch_guards(project(), action, memories, by_user=True)
    else:
        act = {"forget": editing.forget, "restore": editing.restore, "share": editing.share}[action]
        submitted = act(project(), memories, by_user=True)
    tell_of(submitted, done)
    return id


def _as_seen(id: str) -> Memory:
    with open_store(project()) as db:
        memory = as_overruled(db, find_memory(db, project(), id))
    if _revision(memory) != request.form["revision"]:
        raise Outdated(
            "This memory changed after the page was loaded, so nothing was saved.",
            "It is shown as it is now; try again if you still want to.",
        )
    return memory


def _revision(memory: Memory) -> str:
    """A hash of what the page can edit. New evidence does not make a page stale."""
    return digest(memory.text, memory.status, memory.condition, memory.pinned, guard_of(memory))


class Said(NamedTuple):
    speaker: str
    before: str
    quote: str = ""
    after: str = ""


class Receipt(NamedTuple):
    evidence: Evidence
    turns: list[Said]


def in_context(db: Database, evidence: Evidence) -> Receipt:
    turns = with_voices(session_turns(db, evidence.source)) if evidence.position else []
    for index, turn in enumerate(turns):
        if turn.line == evidence.position and (quote := _spelling(turn, evidence.quote)):
            before, _, after = turn.text.partition(quote)
            earlier = [Said(each.speaker, _ending(each.text)) for each in turns[:index][-1:]]
            later = [Said(each.speaker, _opening(each.text)) for each in turns[index + 1 : index + 2]]
            quoted = Said(turn.speaker, _ending(before), quote, _opening(after))
            return Receipt(evidence, [*earlier, quoted, *later])
    return Receipt(evidence, [Said(evidence.voice, "", evidence.quote)])


def _spelling(turn: Turn, quote: str) -> str | None:
    return quote if quote in turn.text else find_quote(turn.text, quote)


def _opening(text: str) -> str:
    return shorten(text, _AROUND_CHARS)


def _ending(text: str) -> str:
    tail = text[-_AROUND_CHARS:]
    return text if tail == text else f"… {tail.partition(' ')[2] or tail}"
