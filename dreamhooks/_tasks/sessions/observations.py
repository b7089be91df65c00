"""Observations about how the user works, which extraction collects for the profile."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.memory import Memory, memory_id
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.turn import Turn
from dreamhooks._store.conversations import Session
from dreamhooks._store.memories import get_memory
from dreamhooks._store.profile import OBSERVED, PROFILE_HOME, is_collecting, open_user_wide, was_erased
from dreamhooks._tasks.sessions.quoting import cite_turn, locate_quote, session_place
from dreamhooks._tasks.task import View

MOST_OBSERVATIONS = 3

INSTRUCTIONS = f"""\
- observations: at most {MOST_OBSERVATIONS} things that the user's own words show about how this person \
likes to work with an agent, and that would hold in an unrelated repository: how much they want \
explained, when they want to be asked, how they plan, review, test and ship. The bar is lower than for a \
lesson, because an observation counts only once other sessions show it too, but a plain request for work \
shows nothing. For each give a quote copied letter for letter from one [user] turn, and a text of under \
20 words with no subject, like "Wants a plan before any edit". Name no project, file, person or employer. \
Say nothing of mood, ability, health, beliefs or private life."""


class Observation(BaseModel):
    quote: str
    text: str = Field(min_length=8, max_length=200)


def observation_changes(
    observations: Sequence[Observation], session: Session, turns: Sequence[Turn], view: View
) -> Iterator[Change]:
    if not is_collecting(view.settings):
        return
    own_words = [turn for turn in turns if turn.speaker == "user"]
    taken: Counter[str] = Counter()
    for observation in observations[:MOST_OBSERVATIONS]:
        text = redact(" ".join(observation.text.split()))
        located = locate_quote(own_words, observation.quote)
        if located is None:
            source = f"the user's words in {session_place(session.id)}"
            yield Change(OBSERVED, subject=text, citations=(Citation(source, observation.quote),))
            continue
        turn, quote = located
        taken[turn.key] += 1
        entry = Memory(
            # By the turn, so that reading it again, or a fork of it in another project, adds no witness.
            memory_id(PROFILE_HOME, turn.key, taken[turn.key]),
            text,
            "preference",
            "model",
            view.now,
            status="candidate",
            scope="universal",
            home=PROFILE_HOME,
            evidence=(session.evidence(turn, quote),),
        )
        with open_user_wide() as user:
            is_new = not get_memory(user, entry.id) and not was_erased(entry.evidence[0])
        if is_new:
            yield Change(OBSERVED, edits=(Edit(None, entry),), citations=(cite_turn(session, turn, quote),))
