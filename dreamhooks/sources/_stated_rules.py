"""Find the standing rules and decisions that a person stated in so many words, without a model."""

import re
from dataclasses import dataclass
from typing import Literal

from dreamhooks.core._instructions import is_imperative


@dataclass(frozen=True, slots=True)
class StatedRule:
    text: str  # as it should read in a brief
    quote: str  # an exact part of what was typed
    kind: Literal["rule", "decision", "preference"]
    quality: float


def stated_rules(text: str) -> list[StatedRule]:
    """The standing rules in one of the person's own turns."""
    found = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n", text[:4000]):
        opening = re.match(r"(?:always|never|from now on,?) (.{10,280})$", sentence.lower())
        if opening and is_imperative(opening[1]) and not sentence.endswith("?"):
            found.append(StatedRule(sentence, sentence, "rule", 0.5))
    return found
