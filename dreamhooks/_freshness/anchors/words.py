"""Words reduced so far that a sentence and an identifier can be compared."""

import re

from dreamhooks._text.subject_words import root

_WORD = re.compile(r"[A-Z]{2,}s\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMPOUND = re.compile(r"\b(time)[sd]?[ _-](out|zone)\b", re.IGNORECASE)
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
_MEANINGS = {root(word): root(short) for short, words in _SYNONYMS.items() for word in words.split()}


def words_of(text: str) -> set[str]:
    """Lower-case roots, with identifiers split into their words."""
    joined = _COMPOUND.sub(lambda match: (match[1] + match[2]).lower(), text)
    return {_MEANINGS.get(stem, stem) for stem in map(root, map(str.lower, _WORD.findall(joined)))}
