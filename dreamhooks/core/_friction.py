"""Spots a prompt that corrects, repeats or re-explains, without a model.

The answer only decides which sessions a model reads first, so a miss costs more than a false alarm.
"""

from dreamhooks.core._friction_english import CUES as ENGLISH_CUES
from dreamhooks.core._friction_english import FUNCTION_WORDS, SPELLINGS
from dreamhooks.core._friction_prose import own_words

# Each language lists its cues by weight: 3 is enough alone, 2 needs support, 1 is support.
# A cue of weight 0 is an innocent phrase that hides the shorter cue it starts with.
_THRESHOLD = 3
_LONGEST_CUE = 5  # words
_OPENING = 45  # words; people object first, and a long task description holds a few cues by chance
_OPENING_CJK = 90  # characters

_CLAUSE = "|"
_FOLD = {
    **dict.fromkeys(map(ord, ".,;:!\n()[]{}—–…。、¡¿"), " | "),
    **dict.fromkeys(map(ord, '"“”«»„*-'), " "),
    **dict.fromkeys(map(ord, "'’‘´`ʼ\u0300\u0301\u0302\u0303\u0308\u0327\u200b\ufeff"), ""),
    **dict(zip(map(ord, "áàâãäéèêëíìîïóòôõöúùûüçñ"), "aaaaaeeeeiiiiooooouuuucn", strict=True)),
    ord("?"): " ? | ",
    ord("ß"): "ss",
    ord("œ"): "oe",
}


def is_friction(text: str, *, after_interrupt: bool = False) -> bool:
    """Whether the person seems to say that the agent's work was wrong, unwanted or incomplete."""
    prose = own_words(text)
    return bool(prose) and _score(prose) + after_interrupt >= _THRESHOLD


def _score(prose: str) -> float:
    score = 0.0
    if not prose.isascii():
        prose = "".join(chr(ord(char) - 0xFEE0) if "！" <= char <= "～" else char for char in prose)
    folded = prose.lower().translate(_FOLD)
    if not folded.isascii() and max(folded) >= "ぁ":
        score += _score_cjk(folded)
        folded = "".join(char if char < "\u3000" else " " for char in folded)
    words = folded.split()
    score += _score_words(" ".join([SPELLINGS.get(word, word) for word in words]), ENGLISH_CUES)
    if 5 * sum(word in FUNCTION_WORDS for word in words) <= len(words):
        from dreamhooks.core._friction_european import CUES

        score += _score_words(" ".join(words), CUES)
    return score + 2 * any(mark in prose for mark in ("??", "?!", "!?"))


def _score_words(text: str, cues: dict[int, str]) -> float:
    """Add up the longest cue at each place. `^` opens the prompt and `|` is the edge of a clause."""
    weights = {cue.strip(): weight for weight, listed in cues.items() for cue in listed.split(",")}
    words = ["^", _CLAUSE, *text.split(), _CLAUSE]
    found: dict[str, float] = {}
    covered = 0
    for start in range(len(words)):
        for end in range(min(start + _LONGEST_CUE, len(words)), max(start, covered), -1):
            phrase = " ".join(words[start:end])
            if phrase in weights:
                found.setdefault(phrase, weights[phrase] * (1 if start < _OPENING else 0.5))
                covered = end
                break
    return sum(found.values())


def _score_cjk(text: str) -> float:
    from dreamhooks.core._friction_cjk import CHINESE, JAPANESE, SIMPLIFY

    if any("ぁ" <= char <= "ヿ" for char in text):
        cues = JAPANESE
    else:
        cues, text = CHINESE, text.translate(SIMPLIFY)
    text = f"^|{''.join(text.split())}|"
    score = 0.0
    for weight, listed in cues.items():
        for cue in listed.split():
            if cue in text:
                score += weight * (1 if text.find(cue) < _OPENING_CJK else 0.5)
                text = text.replace(cue, "_")
    return score
