"""What a prompt orders or permits. In doubt it does not, and the guard holds."""

import re
from itertools import pairwise
from typing import Any

from dreamhooks._offline.own_sentences import MAX_TURN, own_sentences
from dreamhooks._sources.transcripts.pastes import split_pastes
from dreamhooks._text.friction.friction import is_friction
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.negation import NEGATION

_MOST_WORDS_BETWEEN = 3


def affirmed(prompt: str) -> str:
    """The user's own words, without what follows a negation in its clause: "commit, but don't push" permits no push."""
    parts = (part for sentence in _sentences(prompt) for part in re.split("[,;，、]", sentence))
    return "\n".join(NEGATION.split(part)[0] for part in parts)


def is_ordered(prompt: str, clause: dict[str, Any]) -> bool:
    """True if a sentence of the user's own names it in full, and neither asks, negates nor complains."""
    for said in (part for sentence in _sentences(prompt) for part in _parts(sentence)):
        for words in clause["named_by"]:
            spellings = [rf"(?<![a-z0-9])(?<!\w-)-*{re.escape(word)}(?![a-z0-9]|[-.]\w)" for word in words]
            if not any(_names_together(spellings, act) for act in re.split(r" (?:and|then) ", said)):
                continue
            rest = re.sub("|".join(spellings), "it", said)  # `--no-verify` is no negation
            # One word may just be the subject: "the npm registry is slow".
            is_meant = words[1:] or re.search(
                rf"(?:\b(?:use|run|with|edit|change|update) |`){spellings[0]}", said
            )
            is_complaint = is_friction(rest) and not is_instruction(said)
            if is_meant and not (is_complaint or NEGATION.search(rest)):
                return True
    return False


def _sentences(prompt: str) -> list[str]:
    """Those that the user typed, in lower case."""
    typed = "\n".join(text for speaker, text in split_pastes(prompt[:MAX_TURN]) if speaker == "user")
    return [typed[each.start : each.end].lower() for each in own_sentences(typed)]


def _names_together(spellings: list[str], act: str) -> bool:
    """Whether one act has all the words, near each other. "Commit and open a PR to main" is no commit to main."""
    found = [re.search(each, act) for each in spellings]
    starts = sorted(match.start() for match in found if match)
    gaps = (len(act[one:next_one].split()) - 1 for one, next_one in pairwise(starts))
    return all(found) and all(gap <= _MOST_WORDS_BETWEEN for gap in gaps)


def _parts(sentence: str) -> list[str]:
    """Its clauses, without a question's. A short opening such as "Never," stays with what follows."""
    return [] if sentence.endswith(("?", "？")) else re.findall(r"\s*(?:[^,;]{1,12}[,;])*[^,;]+", sentence)
