"""A lesson as a model states it, and how it becomes a candidate memory with a receipt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Anchor, Evidence, Kind, Memory, memory_id, text_key
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.turn import Turn
from dreamhooks._freshness.anchors.absent import absent_anchors
from dreamhooks._store.conversations import Session
from dreamhooks._store.memories import same_text
from dreamhooks._tasks.anchor_hints import AnchorHint, as_anchors
from dreamhooks._tasks.sessions.quoting import (
    cite_missing,
    cite_turn,
    locate_quote,
    shares_words,
    unseen_options,
)
from dreamhooks._tasks.task import View
from dreamhooks._text.quotes import find_quote

LOWEST_QUALITY = 3
_USUAL_QUALITY = 0.8
_STATUS_REPORT = re.compile(
    r"^(?:implemented|added|fixed|created|completed|finished|merged|updated|refactored|renamed) (?:a|an|the)\b"
    r"|\b(?:is|are) (?:now|currently|still) (?:done|complete|finished|pending|in progress|merged|passing|failing)\b"
    r"|\b(?:PR|pull request|issue) #?\d+ (?:is|was|has been)\b"
    r"|\b(?:was|has) not (?:yet )?(?:been )?(?:confirmed|verified|tested)\b",
    re.IGNORECASE,
)

LESSON_FIELDS = """\
For each lesson give:
- quote: one unbroken passage of at most 40 words that proves it, copied letter for letter from a single turn, \
the user's if they said it. A program discards the lesson if it is not there.
- text: under 35 calm words, in the user's language, for an agent who never saw this conversation: when it \
applies and what to do, with the reason if one was given. Keep commands, paths and names exact. Make one point, \
and claim no more than the conversation shows. If the step pushes, merges, publishes, deletes or spends, and the \
user made no rule of it, tell the agent to offer it.
- kind: rule (a standing instruction from the user), preference (their taste), decision, gotcha (a trap and the \
way round it), pattern (a way of working that succeeded) or fact.
- topic: lower case, from broad to narrow, like python::testing::fixtures.
- quality: 5 if the agent would very likely go wrong without it, 4 if it saves a failed attempt or a question. \
Leave out what would only sometimes help.
- pain: from 0 to 10, what not knowing it cost here.
- anchors: the files that it is about, each with the symbol and value that it relies on. Usually none."""


class Lesson(BaseModel):
    quote: str
    text: str = Field(min_length=8, max_length=600)
    kind: Literal["rule", "preference", "decision", "gotcha", "pattern", "fact"]
    topic: str = ""
    quality: int = Field(ge=1, le=5)
    pain: int = Field(default=5, ge=0, le=10)
    anchors: list[AnchorHint] = []


def candidate_from(
    lesson: Lesson, session: Session, turns: Sequence[Turn], view: View, *, around: Sequence[Turn] = ()
) -> Change:
    """The change that drafts the lesson. Its quote must be in `turns`; the model also saw those `around`."""
    text = redact(" ".join(lesson.text.split()))
    located = locate_quote(turns, lesson.quote)
    if located is None:
        return Change("learned", subject=text, citations=(cite_missing(session, lesson.quote),))
    turn, quote = located
    kind: Kind = lesson.kind
    if kind in ("rule", "preference") and turn.speaker == "agent":
        kind = "pattern"
    memory = draft(
        text,
        kind,
        [session.evidence(turn, quote)],
        view,
        hints=as_anchors(lesson.anchors[:8]),
        topic=_normal_topic(lesson.topic),
    )
    memory = replace(memory, quality=lesson.quality / 5, pain=float(lesson.pain))
    return Change(
        "drafted",
        edits=(Edit(None, memory),),
        citations=(cite_turn(session, turn, quote),),
        objection=_objection(lesson, turn, quote, view) or _invention(text, quote, around or turns, view),
    )


def draft(
    text: str,
    kind: Kind,
    evidence: Sequence[Evidence],
    view: View,
    *,
    hints: Sequence[Anchor] = (),
    topic: str = "",
) -> Memory:
    """A model's lesson as a candidate, with the trust that its evidence earns."""
    text, first = redact(" ".join(text.split())), evidence[0]
    anchors = anchors_of(text, view, hints)
    memory = Memory(
        memory_id(text_key(text), first.lineage, first.position),
        text,
        kind,
        "model",
        view.now,
        status="candidate",
        topic=topic,
        quality=_USUAL_QUALITY,
        mapped=bool(anchors),
        anchors=anchors,
    )
    return memory.with_evidence(evidence)


def anchors_of(text: str, view: View, hints: Sequence[Anchor] = ()) -> tuple[Anchor, ...]:
    return (*view.checkout.find_anchors(text, hints), *absent_anchors(view.project, text))


def _normal_topic(topic: str) -> str:
    parts = (re.sub(r"[^a-z0-9_]+", "_", part).strip("_") for part in re.split(r":+|/", topic.lower()))
    return "::".join([part[:40] for part in parts if part][:4])


def _invention(text: str, quote: str, turns: Sequence[Turn], view: View) -> str:
    """Why a quote that shares no word with the lesson cannot be left for `reconcile` to judge, or ""."""
    if shares_words(text, quote):
        return ""
    if any(twin.status == "active" for twin in same_text(view.db, text)):  # identical text merges unjudged
        return "it is known already, and this quote does not bear it out"
    if not quote.isascii():
        return ""  # another language may have its own word for an option
    unseen = unseen_options(text, "\n".join(turn.text for turn in turns))
    return f"its quote does not bear it out, and nobody mentioned {unseen[0]}" if unseen else ""


def _objection(lesson: Lesson, turn: Turn, quote: str, view: View) -> str:
    if lesson.quality < LOWEST_QUALITY:
        return "it is too vague to act on"
    if _STATUS_REPORT.search(lesson.text):
        return "it reports the state of some work, which will not stay true"
    if turn.speaker == "paste" and lesson.kind in ("decision", "pattern"):
        return "a way of working needs the user's own words, and this was only seen in a paste"
    if turn.speaker != "user":
        for entry in view.checkout.written().entries:
            if len(quote) > 30 and find_quote(entry.text, quote):
                return f"its quote only repeats {entry.name}"
    return ""
