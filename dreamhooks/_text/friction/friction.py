"""Spots a prompt that corrects, repeats or re-explains, without a model.

The answer only decides which sessions a model reads first, so a miss costs more than a false alarm.

Each language lists its signals by weight:
   4  is enough almost anywhere          1  is only support
   3  is enough near the start           0  is an innocent phrase that hides the signals inside it
   2  is enough in a short prompt       -1  marks approval or a new request
  -2  opens a supposition ("if", "make sure"), which hides weaker signals in the rest of its clause
In a signal, `^` is the start of the prompt and `|` is the edge of a clause.
"""

from dreamhooks._text.friction import english
from dreamhooks._text.friction.prose import own_words

_THRESHOLD = 3
_SUPPOSITION = -2
_LONGEST_SIGNAL = 5  # words
_SHORT_PROMPT = 12  # words
_OPENING = 25  # words; people object first, and a long task description holds a few signals by chance
_CJK_WORD = 1.8  # characters
_FOR_ALL_TIME = ("always", "never", "from now on", "going forward")

_FOLD = {
    **dict.fromkeys(map(ord, ".,;:!\n()[]{}—–…。、¡¿"), " | "),
    **dict.fromkeys(map(ord, '"“”«»„*-^'), " "),
    **dict.fromkeys(map(ord, "'’‘´`ʼ\u0300\u0301\u0302\u0303\u0308\u0327\u200b\ufeff"), ""),
    **dict(zip(map(ord, "áàâãäéèêëíìîïóòôõöúùûüçñ"), "aaaaaeeeeiiiiooooouuuucn", strict=True)),
    ord("?"): " ? | ",
    ord("ß"): "ss",
}


def is_friction(text: str, *, after_interrupt: bool = False) -> bool:
    """Whether the person seems to say that the agent's work was wrong, unwanted or incomplete."""
    opening, ending = own_words(text)
    # People also paste first and object last, so a long prompt's last line is read as a second opening.
    return (
        _score(opening, whole=not ending) + after_interrupt >= _THRESHOLD
        or _score(ending, whole=False) >= _THRESHOLD + 1
    )


def may_state_rule(text: str) -> bool:
    """Whether the person speaks of all time. It only decides how soon the session is searched for rules."""
    ends = f"{text[:2_000]} {text[-500:]}".lower()
    if not any(sign in ends for sign in _FOR_ALL_TIME):
        return False
    own = " ".join(" ".join(own_words(text)).lower().translate(_FOLD).split())
    own = f" {own} ".replace(" never mind ", " ")
    return any(f" {sign} " in own for sign in _FOR_ALL_TIME)


def _score(prose: str, *, whole: bool) -> float:
    if not prose:
        return 0
    if not prose.isascii():
        prose = "".join([chr(ord(char) - 0xFEE0) if "！" <= char <= "～" else char for char in prose])
    folded = prose.lower().translate(_FOLD)
    found: list[tuple[float, int]] = []  # position in words, weight
    ideographs = 0 if folded.isascii() else sum(map(_is_cjk, folded))
    if ideographs:
        found += _find_cjk(folded)
        folded = "".join([" _ " if _is_cjk(char) else char for char in folded])
    words = folded.lstrip("| ").split()
    latin = len(words) - words.count("|") - words.count("_")
    weights = english.WEIGHTS
    if ideographs < latin and 5 * sum(map(english.FUNCTION_WORDS.__contains__, words)) <= latin:
        from dreamhooks._text.friction.european import WEIGHTS

        weights = WEIGHTS
    found += _find_phrases(english.respell(words), weights)
    if "??" in prose.replace(" ?? ", "") or "?!" in prose or "!?" in prose:
        found.append((0, 2))
    return _combine(found) + (whole and latin + ideographs / _CJK_WORD <= _SHORT_PROMPT)


def _combine(found: list[tuple[float, int]]) -> float:
    """One score from the weights.

    The strongest counts in full and the next two by half, so that length alone proves nothing.
    """
    weights = sorted(weight * (1 if at < _OPENING else 0.75) for at, weight in found if weight > 0)
    innocent = any(weight < 0 for _, weight in found)
    return sum(weights[-1:]) + sum(weights[-3:-1]) / 2 - innocent


def _is_cjk(char: str) -> bool:
    return "ぁ" <= char <= "鿿"


def _find_phrases(words: list[str], weights: dict[str, int]) -> list[tuple[float, int]]:
    """The longest signal at each place, once each."""
    words = ["^", "|", *words, "|"]
    longest: dict[int, tuple[int, str]] = {}
    phrases = words
    for size in range(1, _LONGEST_SIGNAL + 1):
        for phrase in weights.keys() & phrases:
            longest.update({at: (at + size, phrase) for at, other in enumerate(phrases) if other == phrase})
        phrases = list(map(" ".join, zip(phrases, words[size:], strict=False)))
    found: dict[str, tuple[float, int]] = {}
    covered = supposed = 0
    for start, (end, phrase) in sorted(longest.items()):
        if end <= covered or (end <= supposed and weights[phrase] <= _THRESHOLD):
            continue
        if weights[phrase] == _SUPPOSITION:
            supposed = words.index("|", end - 1) + 1
        else:
            found.setdefault(phrase, (start, weights[phrase]))
            covered = end
    return list(found.values())


def _find_cjk(text: str) -> list[tuple[float, int]]:
    """Signals match anywhere, in the order listed, and use up what they match."""
    from dreamhooks._text.friction.cjk import CHINESE, JAPANESE, SIMPLIFY

    if any("ぁ" <= char <= "ヿ" for char in text):
        signals = JAPANESE
    else:
        signals, text = CHINESE, text.translate(SIMPLIFY)
    text = f"^|{''.join(text.split())}|"
    found: list[tuple[float, int]] = []
    for weight, listed in signals.items():
        for signal in filter(text.__contains__, listed.split()):
            if (start := text.find(signal)) < 0:
                continue
            if weight == _SUPPOSITION:
                signal = text[start : text.index("|", start)]
            else:
                found.append((start / _CJK_WORD, weight))
            text = text.replace(signal, "_" * len(signal))
    return found
