"""What a new wording adds to, or loses from, the texts that it comes from."""

import re
from collections.abc import Sequence

from dreamhooks._freshness.anchors.mentions import read_mentions
from dreamhooks._text.negation import NEGATION
from dreamhooks._text.terms import key_roots

_TOKEN = re.compile(r"(?:--?)?\w+(?:[./-]+\w+)*", re.ASCII)
_CODE_SHAPED = re.compile(r"^-|[_/]|[a-z][A-Z]|\w\w\.\w|^[A-Z]{2,}$|\d")
_QUANTITY = re.compile(r"v?(\d+(?:[._]\d+)*)-?[A-Za-z]*")
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_STEM_CHARS = 4


def _facts_in(text: str) -> set[str]:
    """Its identifiers, numbers, paths and whatever it writes as code."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    facts = set(_TOKEN.findall(" ".join(re.findall(r"`([^`\n]+)`", text))))
    for token in _TOKEN.findall(text):
        if token.lower() in _NUMBER_WORDS:
            facts.add(str(_NUMBER_WORDS.index(token.lower()) + 2))
        elif _CODE_SHAPED.search(token) and not NEGATION.fullmatch(token):
            facts.add(token)
    return {match[1].replace("_", "") if (match := _QUANTITY.fullmatch(fact)) else fact for fact in facts}


def _facts_missing_from(source: str, text: str) -> list[str]:
    """The facts of `text` that `source` does not have."""
    known = _facts_in(source)
    return sorted(
        fact
        for fact in _facts_in(text) - known
        if fact[0].isdigit() or not re.search(rf"(?<!\w){re.escape(fact)}(?!\w)", source, re.I | re.ASCII)
    )


def facts_not_shown(source: str, text: str) -> list[str]:
    """The facts of `text` that the code lacks. There `Cart.total` may stand apart, and 30 seconds may be 30000."""
    numbers = {float(number) for number in re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d)_", "", source))}
    converted = {value.text for value in read_mentions(text).values if numbers.intersection(value.amounts)}
    words = set(re.findall(r"\w+", source.lower(), re.ASCII))
    return [
        fact
        for fact in _facts_missing_from(source, text)
        if fact not in converted
        and not (fact.isalpha() and fact.isupper())  # prose has its acronyms
        and not words.issuperset(re.findall(r"\w+", fact.lower()))
    ]


def share_kept(old: str, new: str) -> float:
    stems = _subject_roots(old)
    return len(stems & _subject_roots(new)) / len(stems) if stems else 1


def rewording_flaw(olds: Sequence[str], new: str) -> str:
    """Why `new` cannot stand for all of `olds`, or ""."""
    together = "\n".join(olds)
    if added := _facts_missing_from(together, new):
        return f"the new wording adds {', '.join(added)}"
    if lost := _facts_missing_from(new, together):
        return f"the new wording loses {', '.join(lost)}"
    negations = [len(NEGATION.findall(old)) for old in olds]
    if not max(negations) <= len(NEGATION.findall(new)) <= sum(negations):
        return "the new wording loses or adds a negation"
    if any(_are_opposites(one, other) for one in olds for other in olds):
        return "they differ by a negation"
    if len(new_words := _subject_roots(new) - _subject_roots(together)) > max(
        2, len(_subject_roots(new)) // 4
    ):
        return f"the new wording has {len(new_words)} words that the old one lacks"
    return ""


def is_negated(text: str) -> bool:
    return bool(NEGATION.search(text))


def _are_opposites(one: str, other: str) -> bool:
    return is_negated(one) and not is_negated(other) and _subject_roots(one) <= _subject_roots(other)


def _subject_roots(text: str) -> set[str]:
    return key_roots(NEGATION.sub(" ", text), _STEM_CHARS) - key_roots("always", _STEM_CHARS)
