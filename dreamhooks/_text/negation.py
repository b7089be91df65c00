"""Negations, and whether one rule forbids in so many words what another asks for."""

import re

from dreamhooks._text.subject_words import root
from dreamhooks._text.terms import key_terms

NEGATION = re.compile(
    r"\b(?:not|no|never|nor|none|nothing|cannot|dont|avoid\w*|without|instead of|rather than|forbidden"
    r"|nicht|nie(?:mals)?|kein\w*|pas|jamais|nunca|não|non|mai|не|нельзя|никогда)\b|n['’]t\b"
    r"|[不别勿禁]|ない|ません|않|금지|마세요",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[()\n。，；]|\s[-–—]+\s")
_MOST_SWAPPED_WORDS = 4

Clauses = list[list[str]]


def are_opposed(one: str, other: str) -> bool:
    """True for "vitest, never jest" and "use jest". Rules that clash only in their meaning need a model."""
    if not (NEGATION.search(one) or NEGATION.search(other)):
        return _are_reversed(one, other)
    (asks, forbids), (other_asks, other_forbids) = _stance(one), _stance(other)
    mine, theirs = _all(forbids) - _all(other_forbids), _all(other_forbids) - _all(forbids)
    if mine and theirs and mine <= _all(other_asks) - _all(asks) and theirs <= _all(asks) - _all(other_asks):
        return True  # they have swapped their choices
    if any(clause in other_forbids for clause in forbids):
        return False
    # Otherwise what one forbids must be the point of a clause of the other.
    return max(_share_forbidden(forbids, other_asks), _share_forbidden(other_forbids, asks)) >= 0.5


def _are_reversed(one: str, other: str) -> bool:
    """True for "A over B" and "B over A" among the same words, but not for a list in another order."""
    mine, theirs = (text.casefold().rstrip(".!").split() for text in (one, other))
    if sorted(mine) != sorted(theirs) or mine == theirs:
        return False
    moved = [at for at, word in enumerate(mine) if word != theirs[at]]
    mine, theirs = mine[moved[0] : moved[-1] + 1], theirs[moved[0] : moved[-1] + 1]
    if any(word in ("and", "or", "&") or word.endswith(",") for word in mine):
        return False
    sides = range(1, _MOST_SWAPPED_WORDS + 1)
    return any(
        left + right < len(mine) and mine[-right:] + mine[left:-right] + mine[:left] == theirs
        for left in sides
        for right in sides
    )


def _all(clauses: Clauses) -> set[str]:
    return {stem for clause in clauses for stem in clause}


def _stance(text: str) -> tuple[Clauses, Clauses]:
    """The stems of what the text asks for and of what it forbids. A double negation counts as neither."""
    asks: Clauses = []
    forbids: Clauses = []
    for clause in _CLAUSE_END.split(text):
        before, *negated = NEGATION.split(clause)
        if len(negated) < 2:
            asks.append(_stems(before))
            forbids += map(_stems, negated)
    return list(filter(None, asks)), list(filter(None, forbids))


def _stems(text: str) -> list[str]:
    return [root(term) for term in key_terms(text) if term not in ("always", "use")]


def _share_forbidden(forbidden: Clauses, asked: Clauses) -> float:
    """The largest share of an asking clause that a forbidding one repeats whole and in order."""
    pairs = ((part, whole) for part in forbidden for whole in asked)
    return max((len(part) / len(whole) for part, whole in pairs if _runs_through(part, whole)), default=0.0)


def _runs_through(part: list[str], whole: list[str]) -> bool:
    rest = iter(whole)
    return all(stem in rest for stem in part)
