"""Whether a prompt orders the very thing that a guard forbids. In doubt it does not, and the guard holds."""

import re
from typing import Any

from dreamhooks._offline.own_sentences import own_sentences
from dreamhooks._text.friction.friction import is_friction
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.negation import NEGATION


def is_ordered(prompt: str, clause: dict[str, Any]) -> bool:
    """True if a sentence of the user's own names it in full, and neither asks, negates nor complains."""
    sentences = (prompt[each.start : each.end].lower() for each in own_sentences(prompt))
    for said in (part for sentence in sentences for part in _parts(sentence)):
        for words in clause["named_by"]:
            spellings = [rf"(?<![a-z0-9])(?<!\w-)-*{re.escape(word)}(?![a-z0-9]|-\w)" for word in words]
            if not all(re.search(each, said) for each in spellings):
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


def _parts(sentence: str) -> list[str]:
    """Its clauses, without a question's. A short opening such as "Never," stays with what follows."""
    return [] if sentence.endswith(("?", "？")) else re.findall(r"\s*(?:[^,;]{1,12}[,;])*[^,;]+", sentence)
