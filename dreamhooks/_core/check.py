"""A check: what was worked out about a memory, as plain data that hooks can evaluate."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

GUARD = "tool"  # the moment of every guard, whatever its events; only the user changes these checks
PLACE = "path"  # confines a memory to some paths; unlike the others, it outlasts a rewording
READY = "ready"  # the moment at which a waiting note surfaces
YES = ("yes",)  # the values of a name that is a flag


class Check(NamedTuple):
    when: str  # the moment: start, prompt, GUARD, PLACE or READY
    test: tuple[tuple[str, tuple[str, ...]], ...]  # names with their values, sorted; new names are free
    then: str  # deliver, offer, ask or deny
    made_from: str  # the `text_key` of the wording; under any other wording the check is suspended

    @classmethod
    def of(cls, when: str, then: str, made_from: str, **test: Iterable[str]) -> "Check":
        """A check with a test of those names. One without values is left out."""
        pairs = ((name, tuple(values)) for name, values in test.items())
        return cls(when, tuple(sorted(pair for pair in pairs if pair[1])), then, made_from)

    @classmethod
    def from_json(cls, saved: Sequence[Any]) -> "Check":
        when, test, then, made_from = saved
        return cls(when, tuple((name, tuple(values)) for name, values in test), then, made_from)

    def values(self, name: str) -> tuple[str, ...]:
        """What the test holds under that name, or nothing."""
        return next((values for each, values in self.test if each == name), ())


def in_order(checks: Iterable[Check]) -> tuple[Check, ...]:
    """The checks by moment, so that equal sets compare equal whichever moment was added first."""
    return tuple(sorted(dict.fromkeys(checks), key=lambda check: check.when))
