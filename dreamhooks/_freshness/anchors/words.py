"""Words reduced so far that a sentence and an identifier can be compared."""

import re

_WORD = re.compile(r"[A-Z]{2,}s\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMPOUND = re.compile(r"\b(time)[sd]?[ _-](out|zone)\b", re.IGNORECASE)
_ENDING = re.compile(r"(?<=...)(?:ies|ied|y|(?<!s)s|es|ed|e|ing)$")
_DOUBLED = re.compile(r"(.)\1$")
# How code shortens a word, and what people say for it.
_SYNONYMS = {
    "max": "maximum most",
    "min": "minimum",
    "db": "database",
    "conn": "connection",
    "addr": "address",
    "dir": "directory folder",
    "env": "environment",
    "postgres": "postgresql",
    "ttl": "expire expiry expiration lifetime last valid",
}


def _stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word.lower()))


_MEANINGS = {_stem(word): _stem(short) for short, words in _SYNONYMS.items() for word in words.split()}


def words_of(text: str) -> set[str]:
    """Lower-case stems, with identifiers split into their words."""
    joined = _COMPOUND.sub(lambda match: (match[1] + match[2]).lower(), text)
    return {_MEANINGS.get(stem, stem) for stem in map(_stem, _WORD.findall(joined))}
