"""How an erased session or entry is recognised in what was derived from it: by its names, and by its words."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dreamhooks._core.memory import Evidence
from dreamhooks._text.terms import STOP_WORDS, split_terms

_PHRASE_WORDS = 4


@dataclass(frozen=True)
class Target:
    """A session, or one entry of the record."""

    name: str  # a session's id or an entry's key
    kind: str  # "session", or the entry's
    source: str  # a session's id, a commit's hash or a path
    label: str
    texts: tuple[str, ...] = ()  # its words, as far as they are known outside a store
    lines: tuple[int, int] = (0, 0)  # of an entry that is part of a session

    def gave(self, item: Evidence) -> bool:
        if self.kind == "session":  # a command that ran in the session has it as its lineage
            return item.source == self.source or (not item.position and item.lineage == self.source)
        if self.kind == "commit":  # tasks cite it by the start of its hash
            return item.source.removeprefix("commit ").startswith(self.source[:8])
        if self.kind == "decision":  # tasks cite its file, which may hold others
            return self.source.startswith(item.source) and any(item.quote in text for text in self.texts)
        return item.source == self.source and self.lines[0] <= item.position <= self.lines[1]

    def is_named_in(self, text: str) -> bool:
        """Whether the text names it, as citations and findings name their source."""
        if self.kind == "session":
            return f'"{self.source}"' in text or re.search(self._place(r"\b"), text) is not None
        if self.kind == "commit":
            return f"commit {self.source[:8]}" in text
        lines = re.findall(self._place(r" line (\d+)"), text)
        return self.name in text or any(self.lines[0] <= int(line) <= self.lines[1] for line in lines)

    def _place(self, rest: str) -> str:
        return f"session {re.escape(self.source[:8])}{rest}"


@dataclass
class Wording:
    """The words and the runs of words of some texts. Less those of the texts that stay, they are the erased ones."""

    words: set[str] = field(default_factory=set)
    phrases: set[tuple[str, ...]] = field(default_factory=set)

    def add(self, texts: Iterable[str]) -> None:
        for terms in map(split_terms, texts):
            self.words.update(terms)
            self.phrases.update(_phrases(terms))
        self.words -= STOP_WORDS

    def subtract(self, texts: Iterable[str]) -> None:
        for terms in map(split_terms, texts if self.words or self.phrases else ()):
            self.words.difference_update(terms)
            self.phrases.difference_update(_phrases(terms))

    def shares_word(self, text: str) -> bool:
        """Whether the text has one of the words: a hint, and enough to remove what costs nothing to lose."""
        return not self.words.isdisjoint(split_terms(text))

    def shares_phrase(self, text: str) -> bool:
        """Whether the text has one of the phrases, which shows that it repeats them."""
        return not self.phrases.isdisjoint(_phrases(split_terms(text)))

    def words_in_phrases(self, text: str) -> set[str]:
        """The words that the text has within one of the phrases. Common words form the same phrase by chance."""
        shared = self.phrases.intersection(_phrases(split_terms(text)))
        return self.words.intersection(word for phrase in shared for word in phrase)


def strings_in(cell: str) -> list[str]:
    """The strings of a JSON object or list, without its keys and escapes. Any other text is its own."""
    if cell.startswith(("{", "[")):
        with suppress(ValueError):
            return list(_strings(json.loads(cell)))
    return [cell]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        with suppress(UnicodeError):  # a file's bytes are stored as Latin-1
            yield from [] if value.isascii() else [value.encode("latin-1").decode()]
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _phrases(terms: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(terms[start:] for start in range(_PHRASE_WORDS)), strict=False)
