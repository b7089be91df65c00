"""Splits text into search terms. SQLite stems them; this handles what its tokenizer does not."""

import re
import unicodedata

from dreamhooks._text.subject_words import root

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do does
    doing for from had has have having he her here him his how i if in into is it its just me my of on or our out
    s she should so some such t than that the their them then there these they this those to too up us very was we
    were what when where which while who whom why will with would you your""".split()  # noqa: SIM905
)

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_WORD = f"([{_CJK}]+)|[^\\W_{_CJK}]+"  # slow to compile, so left until a text needs it
_ASCII_WORD = "()[A-Za-z0-9]+"
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def split_terms(text: str) -> list[str]:
    """Words, the parts of identifiers, and character pairs for scripts without spaces."""
    terms: list[str] = []
    for match in re.finditer(_ASCII_WORD if text.isascii() else _WORD, unicodedata.normalize("NFKC", text)):
        word = match[0]
        if match[1]:
            terms += [word[at : at + 2] for at in range(len(word))]
            continue
        terms.append(word.lower())
        if word.isascii() and not word.islower() and len(parts := _CAMEL_PART.findall(word)) > 1:
            terms += [part.lower() for part in parts]
    return terms


def key_terms(text: str) -> list[str]:
    """The distinct terms that carry meaning, in order."""
    return [term for term in dict.fromkeys(split_terms(text)) if term not in STOP_WORDS]


def key_roots(text: str, chars: int | None = None) -> set[str]:
    """The roots of the terms that carry meaning. Cut to a few `chars`, they also match in other languages."""
    return {root(term)[:chars] for term in key_terms(text)}


def is_lone_character(term: str) -> bool:
    """Whether it is a single CJK character, which the index holds only as the start of a pair."""
    return len(term) == 1 and "\u3040" <= term <= "\ud7af"
