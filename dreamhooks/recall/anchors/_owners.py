"""Whose setting a sentence describes: "the CDN has a timeout of 30 seconds" is not about our TIMEOUT."""

import re

from dreamhooks.recall.anchors._words import words_of

# Words that point at nobody but the project.
_NEUTRAL = words_of(
    "a an the our we it its there this that all each every any is are be has have of to in on at by for with "
    "and after most least up than no more only now currently note always must should will can keep default "
    "max min app application project repo code service server backend frontend api client http dev local "
    "request call job task query connection db log user network global total number count limit size failed "
    "use run set get accept allow hold return listen serve wait enforce support require need give make take go "
    "pin configure hard coded failure error s as build incoming outgoing time second minute hour day"
)
_CLAUSE_END = re.compile(r"[.;:!?]\s|—|\b(?:because|so|but)\b")
_PLACE = re.compile(r"\b(?:in|on|at|of|by) (?:the |an? )?([A-Za-z]+)")
_PASSIVE = re.compile(r"\b(?:is|are|gets?) \w+ed\b")


def has_another_owner(text: str, key: set[str], surroundings: set[str]) -> bool:
    """Whether what leads up to the key's words, or a place that the clause gives, is unknown to the code."""
    for clause in _CLAUSE_END.split(text):
        said = words_of(clause) & key
        if said:
            words = re.sub(r"(?i)\b(time)[sd]? (out|zone)\b", r"\1\2", clause).split()
            first = next((n for n, word in enumerate(words) if words_of(word) & key), 0)
            # In "uploads are retried" the subject is what the setting acts on.
            is_passive = _PASSIVE.search(" ".join(words[: first + 1]))
            is_acted_on = is_passive and (len(said) > 1 or words_of(is_passive[0]) & key)
            subject = [] if is_acted_on else [word for word in words[:first] if not word[0].isdigit()]
            if words_of(" ".join(subject + _PLACE.findall(clause))) <= _NEUTRAL | key | surroundings:
                return False
    return True
