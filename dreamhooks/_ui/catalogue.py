"""Chooses memories for the list. It looks at a few columns of all of them, and loads only one page whole."""

import json
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from dreamhooks._core.memory import Anchor, Memory, bare_id
from dreamhooks._core.project import Project
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._search.searcher import Searcher
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memories
from dreamhooks._store.profile import global_memories, is_global
from dreamhooks._team.folder import not_overruled, shared_memories

MOST_MATCHES = 500
_MOST_SUGGESTIONS = 100
_TERM = re.compile(r'["“„]([^"“”]+)["”“]|([^\s"“”„]+)')


@dataclass(frozen=True)
class Filters:
    q: str = ""
    kind: str = ""
    trust: str = ""
    topic: str = ""
    file: str = ""
    freshness: str = ""
    status: str = ""  # empty is active; "any" is all
    everywhere: str = ""  # if set, only the memories for every repository


class Card(NamedTuple):
    id: str
    text: str
    kind: str
    trust: str
    status: str
    topic: str
    confirmed_at: float
    anchors_json: str

    @property
    def anchors(self) -> list[Anchor]:
        return [] if self.anchors_json == "[]" else [Anchor(*each) for each in json.loads(self.anchors_json)]


class Catalogue:
    def __init__(self, db: Database, project: Project) -> None:
        self._db, self._project = db, project
        self.freshness = Freshness(project)
        shared = shared_memories(project)
        self.problems = shared.problems
        self.is_cut = False  # more match the words than a search returns
        elsewhere = (*not_overruled(db, shared.memories[::-1]), *global_memories())
        self._elsewhere = {memory.id: memory for memory in elsewhere}
        rows = db.execute(
            """SELECT id, text, kind, trust, status, topic, confirmed_at, anchors FROM memories
               ORDER BY number DESC"""
        )
        cards = (*map(Card._make, rows), *map(_card, elsewhere))
        self.cards = sorted(cards, key=lambda card: -card.confirmed_at)

    def choose(self, wanted: Filters) -> list[Card]:
        cards = self._matching(wanted) if wanted.q else self.cards
        if wanted.status != "any":
            cards = [card for card in cards if card.status == (wanted.status or "active")]
        if wanted.everywhere:
            own = {key for key, memory in self._elsewhere.items() if is_global(memory)}
            cards = [card for card in cards if card.id in own]
        if wanted.kind:
            cards = [card for card in cards if card.kind == wanted.kind]
        if wanted.trust:
            cards = [card for card in cards if card.trust == wanted.trust]
        if topic := wanted.topic.casefold():
            cards = [card for card in cards if topic in card.topic.casefold()]
        if file := wanted.file.replace("\\", "/").removeprefix("./").casefold():
            cards = [card for card in cards if any(file in each.path.casefold() for each in card.anchors)]
        if wanted.freshness:
            cards = [card for card in cards if self._freshness_of(card) == wanted.freshness]
        return cards

    def load(self, ids: list[str]) -> list[Memory]:
        found = {memory.id: memory for memory in get_memories(self._db, ids)} | self._elsewhere
        return [found[each] for each in ids if each in found]

    def topics(self) -> list[str]:
        return _commonest(Counter(card.topic for card in self.cards if card.topic))

    def files(self) -> list[str]:
        return _commonest(Counter(anchor.path for card in self.cards for anchor in card.anchors))

    def _matching(self, wanted: Filters) -> list[Card]:
        """Those that hold every typed word, or part of one, in the order of `search`. Failing those, all that it finds.

        A whole list can be forgotten at once, so loose hits must not hide among exact ones.
        """
        terms = _TERM.findall(wanted.q.casefold())
        typed = [" ".join((phrase or word).split()) for phrase, word in terms]
        holding = [c for c in self.cards if typed and all(map(_folded(c.text).__contains__, typed))]
        if any(phrase for phrase, _ in terms):
            return holding
        with closing(Searcher(self._project)) as searcher:
            hits = searcher.search(wanted.q, MOST_MATCHES)
            self.problems = searcher.problems
        self.is_cut = len(hits) == MOST_MATCHES
        typed_id, by_id = bare_id(wanted.q), {card.id: card for card in self.cards}
        named = [card for card in self.cards if len(typed_id) >= 4 and card.id.lower().startswith(typed_id)]
        ranked = [by_id[hit.memory.id] for hit in hits if hit.memory.id in by_id]
        if exact := set(holding):
            ranked, self.is_cut = [card for card in ranked if card in exact], False
        return list(dict.fromkeys((*named, *ranked, *holding)))

    def _freshness_of(self, card: Card) -> str:
        if not (anchors := card.anchors):
            return "unanchored"
        return "stale" if self.freshness.problem(anchors, card.text) else "fresh"


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _card(m: Memory) -> Card:
    return Card(m.id, m.text, m.kind, m.trust, m.status, m.topic, m.confirmed_at, json.dumps(m.anchors))


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(name for name, _ in counts.most_common(_MOST_SUGGESTIONS))
