"""BM25 over several stores as one collection. FTS5 scores each store apart, and with fixed parameters."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from dreamhooks._search.candidates import Row, count_holders, index_size
from dreamhooks._search.query import phrase_of
from dreamhooks._search.stems import stems_by_term
from dreamhooks._store.database import Database
from dreamhooks._text.terms import is_lone_character, split_terms

# Anserini's defaults. A memory is short, and a longer one says more, so length costs little.
_K1 = 0.9
_B = 0.4
_TOPIC_SHARE = 0.5


class Bm25:
    """The scorer for one query. Without `topics`, only a memory's text counts."""

    def __init__(self, dbs: Sequence[Database], terms: Sequence[str], *, topics: bool) -> None:
        self._count, length = map(sum, zip(*map(index_size, dbs), strict=True))
        self._mean_length = self._indexed_length = length / self._count if length else 1.0
        self._topic_share = _TOPIC_SHARE if topics else 0.0
        self._weights: dict[str, float] = {}  # by stem
        self._characters = set(filter(is_lone_character, terms))
        phrases = []
        for stem, term in {stem: term for term, stem in stems_by_term(terms).items()}.items():
            if holders := sum(count_holders(db, phrase_of(term)) for db in dbs):
                self._weights[stem] = self._weight(holders)
                phrases.append(phrase_of(term))
        self.expression = " OR ".join(phrases)  # for FTS5; empty if no store holds any of the terms
        self._initials = {stem[0] for stem in self._weights}

    def weigh_by_text_alone(self, matches: Sequence[Row]) -> None:
        """Works out the weights and the mean length again from all matches, since the index counts topics too."""
        texts = [
            set(terms[: len(terms) - _count_terms(row.topic)])
            for row in matches
            if (terms := row.terms.split())
        ]
        stem_of = self._matching(set().union(*texts))
        holders = Counter(
            stem for text in texts for stem in {stem_of[term] for term in text & stem_of.keys()}
        )
        self._weights = {stem: self._weight(holders[stem]) for stem in self._weights}
        topic_length = sum(_count_terms(row.topic) for row in matches) / (len(matches) or 1)
        self._mean_length = max(1.0, self._indexed_length - topic_length)

    def _weight(self, holders: int) -> float:
        return (_K1 + 1) * math.log(1 + (self._count - holders + 0.5) / (holders + 0.5))

    def scores(self, rows: Sequence[Row]) -> list[float]:
        split = [row.terms.split() for row in rows]
        stem_of = self._matching(set().union(*split))
        return [self._score(terms, row.topic, stem_of) for row, terms in zip(rows, split, strict=True)]

    def _matching(self, terms: set[str]) -> dict[str, str]:
        """The terms that match the query, each with the stem that it matches."""
        if self._characters:
            return {term: term[0] for term in terms if term[0] in self._weights}
        # Stemming keeps the first letter, but for its accent.
        stems = stems_by_term([term for term in terms if term[0] in self._initials or term[0] > "z"])
        return {term: stem for term, stem in stems.items() if stem in self._weights}

    def _score(self, terms: list[str], topic: str, stem_of: dict[str, str]) -> float:
        length = len(terms) - _count_terms(topic)
        norm = _K1 * (1 - _B + _B * length / self._mean_length)
        found = [stem_of[term] for term in terms[:length] if term in stem_of]
        parts = [self._weights[stem] * (n := found.count(stem)) / (n + norm) for stem in set(found)]
        in_topic = {stem_of[term] for term in terms[length:] if term in stem_of}
        parts += [self._topic_share * self._weights[stem] / (1 + norm) for stem in in_topic]
        return math.fsum(parts)


@lru_cache(maxsize=1_000)
def _count_terms(topic: str) -> int:
    return len(split_terms(topic))
