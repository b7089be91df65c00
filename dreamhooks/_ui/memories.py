"""The list of memories, one memory with why it is believed, and what can be done to it."""

from dataclasses import fields
from typing import NamedTuple, get_args
from urllib.parse import parse_qsl, urlencode

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.utils import redirect

from dreamhooks._actions import editing
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import MAX_TEXT_CHARS, Evidence, Kind, Memory, Status, Trust, digest
from dreamhooks._core.turn import Turn
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._guards.guard import approved_guard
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
from dreamhooks._ui.acting import ACTIONS, act, as_now, offered, revision, standing, suiting
from dreamhooks._ui.catalogue import MOST_MATCHES, Card, Catalogue, Filters
from dreamhooks._ui.page import go_back, go_to, paged, project, render, tell, tell_of

pages = Blueprint("memories", __name__)

_PAGE_SIZE = 40
_QUOTES_PER_PAGE = 10
_CHOICES = {
    "kind": get_args(Kind),
    "trust": get_args(Trust),
    "freshness": ("fresh", "stale", "unanchored"),
    "status": (*(status for status in get_args(Status) if status != "active"), "any"),
}
_AROUND_CHARS = 280


@pages.get("/memories")
def listing() -> str:
    wanted = _filters()
    with open_store(project()) as db:
        catalogue = Catalogue(db, project())
        matches = catalogue.choose(wanted)
        page = paged(matches, _PAGE_SIZE)
        memories = catalogue.load([card.id for card in page.items])
    rows = [(memory, catalogue.freshness.problem(memory.anchors, memory.text)) for memory in memories]
    catalogue.freshness.save()
    return render(
        "memories.html",
        rows=rows,
        page=page,
        offered=offered(memories),
        matches=_fingerprint(matches),
        catalogue=catalogue,
        wanted=wanted,
        is_filtered=wanted != Filters(everywhere=wanted.everywhere),
        choices=_CHOICES,
        most_matches=MOST_MATCHES,
        most_chars=MAX_TEXT_CHARS,
    )


@pages.post("/memories")
def remember() -> ResponseReturnValue:
    everywhere = bool(request.args.get("everywhere"))
    submitted = editing.remember(project(), request.form["text"], by_user=True, everywhere=everywhere)
    outcome = submitted.sole_outcome()
    is_new = any(edit.before is None for edit in outcome.change.edits)
    tell_of(
        submitted, f"{'Remembered.' if is_new else 'That was known already.'} {standing([outcome.memory])}"
    )
    return go_to(".detail", id=outcome.memory.id, list=request.args.get("list") or None)


@pages.post("/selection")
def change_selection() -> ResponseReturnValue:
    """Acts on the ticked rows, or on all that match the filters in the address."""
    action = request.form["action"]
    if action not in ACTIONS:
        abort(400)
    try:
        act(action, _selection(action))
    except DreamhooksError as error:
        tell(str(error), is_problem=True)
    return go_back(".listing")


def _filters() -> Filters:
    return Filters(**{each.name: request.args.get(each.name, "").strip() for each in fields(Filters)})


def _fingerprint(cards: list[Card]) -> str:
    return digest(sorted((card.id, card.text, card.status) for card in cards))


def _selection(action: str) -> list[Memory]:
    """The selected memories. Raises unless they are what the page showed."""
    seen = dict(each.rpartition(" ")[::2] for each in request.form.getlist("chosen"))
    with open_store(project()) as db:
        catalogue = Catalogue(db, project())
        if "all" in request.form:
            cards = catalogue.choose(_filters())
            memories = catalogue.load([card.id for card in cards])
            is_as_seen = _fingerprint(cards) == request.form["all"]
        else:
            memories = catalogue.load(list(seen))
            is_as_seen = all(revision(m) == seen[m.id] for m in suiting(action, memories))
    if not (is_as_seen and memories):
        raise Outdated("The list changed after the page was loaded, so nothing was done.", "Select again.")
    return memories


@pages.get("/memories/<id>")
def detail(id: str, typed: str | None = None, refusal: str = "") -> str:
    memory = find(id) or abort(404)
    with open_store(project()) as db:
        quotes = paged(memory.evidence[::-1], _QUOTES_PER_PAGE)
        receipts = [in_context(db, item) for item in quotes.items]
        history = [(entry, get_run(db, entry.run)) for entry in reversed(history_of(db, memory.id))]
    freshness = Freshness(project())
    return render(
        "memory.html",
        memory=memory,
        revision=revision(memory),
        offered=offered([memory])[memory.id],
        list_address=list_address(request.args.get("list", "")),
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
    action, memory = request.form["action"], find(id) or abort(404)
    if action != "edit" and action not in ACTIONS:
        abort(400)
    try:
        id = _edit(memory) if action == "edit" else _act(memory, action)
    except DreamhooksError as error:
        status = 400 if isinstance(error, UsageError) else 409
        return detail(id, request.form.get("text"), str(error)), status
    listed = request.args.get("list", "")
    return go_to(".detail", id=id, list=listed or None) if id else redirect(list_address(listed), 303)


def find(id: str) -> Memory | None:
    with open_store(project()) as db:
        try:
            return as_overruled(db, find_memory(db, project(), id))
        except DreamhooksError:
            return None


def list_address(query: str) -> str:
    """The list that a memory was opened from."""
    return f"{url_for('memories.listing')}?{urlencode(parse_qsl(query))}".removesuffix("?")


def _edit(memory: Memory) -> str:
    """The id of the memory that has the new words."""
    text = request.form["text"]
    if memory.trust == "approved" and editing.storable(text) == memory.text:
        tell("It has those words already.")
        return memory.id
    _require_as_seen(memory)
    submitted = editing.reword(project(), memory, text, by_user=True)
    change = submitted.sole_outcome().change
    files = "Its file in .agent/ has changed; review and commit it." if change.files else ""
    tell_of(submitted, f"Saved. {files or 'It counts as yours from now on.'}")
    return next((edit.memory.id for edit in change.edits), memory.id)


def _act(memory: Memory, action: str) -> str:
    """The id to show afterwards, or "" if there is none."""
    if suiting(action, [memory]):
        _require_as_seen(memory)
    act(action, [memory])
    return memory.id if find(memory.id) else next((each.id for each in as_now([memory])), "")


def _require_as_seen(memory: Memory) -> None:
    if revision(memory) != request.form["revision"]:
        raise Outdated(
            "This memory changed after the page was loaded, so nothing was saved.",
            "It is shown as it is now; try again if you still want to.",
        )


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
