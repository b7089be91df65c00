"""How far a quote bears a lesson out, as far as counting can tell. `reconcile` has a model judge the rest."""

import re

from dreamhooks.core._terms import split_terms
from dreamhooks.tasks.memories._rewording import is_negated, share_kept

_LEAST_SHARE = 0.25
_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]+")


def shares_words(lesson: str, quote: str) -> bool:
    """False for an unrelated quote, but also for a free paraphrase or another language."""
    return share_kept(lesson, quote) > 0


def is_evident(lesson: str, quote: str) -> bool:
    """Whether the quote has enough of the lesson's words, and none of its options is new or its sense reversed."""
    return (
        share_kept(lesson, quote) >= _LEAST_SHARE
        and is_negated(lesson) == is_negated(quote)
        and not unseen_options(lesson, quote)
    )


def unseen_options(lesson: str, source: str) -> list[str]:
    """The lesson's command-line options of which the source has no word. "Force push" shows `--force`."""
    words = set(split_terms(source))
    return [option for option in _OPTION.findall(lesson) if words.isdisjoint(split_terms(option))]
