"""Picks what a request shows of a store that is too large to send whole."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

from dreamhooks._text.terms import key_roots

Item = TypeVar("Item")

_LABEL_CHARS = 60


def most_relevant(
    items: Sequence[Item],
    text_of: Callable[[Item], str],
    queries: Sequence[str],
    chars: int,
    each: int = 12,
    *,
    loosely: bool = False,
) -> list[Item]:
    """The items that share the most telling words with the queries, in their own order.

    Every query gets its best match before any gets a second, so a short record is not crowded out.
    Unless `loosely`, one shared word counts only if it is very rare.
    """
    texts = [text_of(item) for item in items]
    terms = [_terms(text) for text in texts]
    counts = Counter(chain.from_iterable(terms))
    weights = {term: math.log(1 + len(items) / count) ** 2 for term, count in counts.items()}
    rankings = []
    for query in map(_terms, queries):
        scores = [
            (-sum(weights[term] for term in sorted(shared)) / math.sqrt(len(held) + 10), at)
            for at, held in enumerate(terms)
            if len(shared := held & query) > 1 or any(loosely or counts[term] <= 2 for term in shared)
        ]
        rankings.append(sorted(scores)[:each])
    chosen: set[int] = set()
    for tier in zip_longest(*rankings):
        for _, at in sorted(filter(None, tier)):
            if at not in chosen and len(texts[at]) + _LABEL_CHARS <= chars:
                chosen.add(at)
                chars -= len(texts[at]) + _LABEL_CHARS
    return [items[at] for at in sorted(chosen)]


def all_or_most_relevant(
    items: Sequence[Item], text_of: Callable[[Item], str], queries: Sequence[str], chars: int
) -> list[Item]:
    fits = sum(len(text_of(item)) + _LABEL_CHARS for item in items) <= chars
    return list(items) if fits else most_relevant(items, text_of, queries, chars, loosely=True)


def _terms(text: str) -> set[str]:
    return {term for term in key_roots(text) if len(term) > 1}
