"""The paths, names, values and commands that a memory asserts, read from its wording alone."""

import re
from typing import NamedTuple

from dreamhooks._freshness.anchors.asserted import SPAN, asserted_text
from dreamhooks._shell.runners import DEPENDENCY_RUNNERS, SCRIPT_RUNNERS

# CJK text has no spaces, so its letters must not join the code next to them.
_LETTER = r"[^\W\u3000-\u9fff\uac00-\ud7af]"
_URL = re.compile(r"\b[a-z]+://[^\s`\"')>]+")
_PATH = re.compile(rf"(?:{_LETTER}|[./\\@*+~-]|\[\w+\](?=[./])|(?<=/)\(\w+\))+")
_NAME = re.compile(r"(?<![\w/\\.-])(--[a-z][\w-]+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?![\w/\\])(\()?", re.ASCII)
_QUOTED_NAME = re.compile(r"[@A-Za-z_][\w@/.-]*", re.ASCII)
_CODE_SHAPED = re.compile(r"^--|_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w\w\.\w\w")
_NUMBER = re.compile(
    r"(?<![\w./#])v?(-?\d+(?:[._]\d+|,\d{3}(?!\d))*)(?:[ -]?([A-Za-z]+|%))?(?!\w|/(?!(?:s|sec|min|h|hour|day)\b))",
    re.ASCII,
)
_STATED = re.compile(
    r"(?:\b(?:is|are|to|default|now|stays?|named|called|uses?|points at)\b:?|[=:]|\((?=\w+\)))"
    r"\s*(?!(?:in|at|an|the|for|by|to|of|with|from)\s)(?=([A-Za-z/][\w./:-]*\w))"
)
_CODE_WORD = re.compile(r"(?<![\w./:-])[A-Za-z]\w*(?:[\d/-][\w./-]*)(?<![./-])(?![\w/:])", re.ASCII)
_SWITCHED = re.compile(
    r"\b(?:is|are) (?:turned |switched )?(?:(enabled|on)|disabled|off)(?= by\b| in\b| \(|[.,;]|$)"
)
# Values that a name could have, which say nothing about the one it has.
_POSSIBLE_VALUES = re.compile(
    r"\b(?:if|when|unless) \S+ (?:is(?: set to)?|==?) \S+"
    r"|\b(?:either|one of|accepts|can be|may be)\b[^.;(]*?(?=[.;(]|\bdefault|$)"
    r"|(?<=\bis )\S+(?:, \S+)*,? or \S+"
    r"|\b(?:pass|export|run with) \S+=\S+"
    r"|(?<!\bis )(?<!\bwe )\b(?:set \S+ to |(?:set|use) \S+=)\S+(?= (?:when|for|to|if|while|before|locally)\b)",
    re.IGNORECASE,
)
_NUMERAL = r"`?\d[\d.,_]*`?"
# A number that a setting is compared with is not its value.
_THRESHOLD = re.compile(
    rf"\b(?:above|below|over|under|beyond|past|exceeds?|(?<!\b[Nn]o )(?:\w+er|more|less) than) {_NUMERAL}"
    rf"|\bbetween {_NUMERAL} and {_NUMERAL}|(?<![\w.]){_NUMERAL}(?: \w+)? or (?:more|less|fewer|higher|lower)\b"
    rf"|(?:(?<=[A-Z_]{{3}})|(?<=[A-Z_]{{3}}`)) ?[<>]=? ?{_NUMERAL}"
    rf"|\b(?:must|should|has to|needs to) (?:be|stay) (?:at (?:least|most)|[<>]=?) {_NUMERAL}"
)
_SUPPOSED = re.compile(r"\b(?:if|when|whenever|while|unless|once)\b", re.IGNORECASE)
_MEMBER = re.compile(r"\b([A-Z]\w+)(?:::|#)(?=[A-Za-z_])")
_SCRIPT = re.compile(
    rf"\b(?:(?:{'|'.join(SCRIPT_RUNNERS)})(?: -[\w-]+)*(?: run)?|composer(?: run)?|deno task) +([\w:.-]*\w)"
)
_TOOL = re.compile(rf"\b(?:{'|'.join(DEPENDENCY_RUNNERS)}) +(?:--\S+ +)*(\w[\w-]*)")
_TARGET = re.compile(r"\b(make|just) +(?:-\w+ +)*([\w:./-]*\w)")
_MAKE_TARGETS = re.compile(r"`make ([\w -]+)`")

_SCALES = {
    "seconds": (1_000,),
    "minutes": (60, 60_000),
    "hours": (60, 3_600, 3_600_000),
    "days": (24, 86_400, 86_400_000),
    "kbs": (1_000, 2**10),
    "mbs": (10**6, 2**20),
    "gbs": (10**9, 2**30),
    "%s": (0.01,),
}
_UNITS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "kib": "kb", "mib": "mb", "gib": "gb"}
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


class Value(NamedTuple):
    text: str
    amounts: tuple[float, ...] = ()  # a number as code might write it: 30 seconds is 30 or 30000
    is_threshold: bool = False  # as after "above"


class Mentions(NamedTuple):
    paths: list[str]
    names: dict[str, bool]  # true if it is written as code, false if it may be prose: GitHub, snake_case
    values: list[Value]
    commands: list[tuple[str, str]]  # the runner, as in COMMAND_FILES, and what it runs


def read_mentions(text: str) -> Mentions:
    text = _MEMBER.sub(r"\1.", asserted_text(text))
    spans, _ = _quoted(text)
    values = _values(_POSSIBLE_VALUES.sub(" ", text))
    text = _without_urls(text)
    # The start of a pattern such as `release/<version>` is not a path.
    tokens = [m[0].rstrip(".") for m in _PATH.finditer(text) if not text.startswith(("<", "{"), m.end())]
    paths = [token for token in tokens if re.search(r"[/\\]|\.\w|^[A-Z]\w+file$", token)]
    commands = [("script", name) for name in _captured(_SCRIPT, text)] + _TARGET.findall(text)
    commands += [("make", name) for names in _captured(_MAKE_TARGETS, text) for name in names.split()]
    commands += [("tool", name) for name in _TOOL.findall(text)]
    return Mentions(
        paths=list(dict.fromkeys(paths + [span for span in spans if " " in span and "/" in span])),
        names=_names(text, spans),
        values=values,
        commands=commands,
    )


def _captured(pattern: re.Pattern[str], text: str) -> list[str]:
    return list(dict.fromkeys(match[match.lastindex or 0] for match in pattern.finditer(text)))


def _quoted(text: str) -> tuple[list[str], list[str]]:
    """What stands in quotes or backticks, and the strings inside that."""
    spans = [next(filter(None, match.groups())).strip() for match in SPAN.finditer(text)]
    return spans, [string for span in spans for _, string in re.findall(r"""(["'])(.+?)\1""", span)]


def _values(text: str) -> list[Value]:
    numbers = _numbers(_without_urls(text))
    text = _THRESHOLD.sub(" ", text)
    spans, strings = _quoted(text)
    stated = [Value(word) for word in (*spans, *strings, *_URL.findall(text), *_STATED.findall(text))]
    stated += _reworded_values(text) + [Value(word) for word in _CODE_WORD.findall(text)]
    given = _numbers(_without_urls(text))
    thresholds = [n._replace(is_threshold=True) for n in numbers if all(n.text != g.text for g in given)]
    return list(dict.fromkeys(given + stated + thresholds))


def _without_urls(text: str) -> str:
    """The text with only the ports left of its URLs."""
    return _URL.sub(lambda url: " ".join(re.findall(r"(?<=:)\d+", url[0])), text).replace("**", " ")


def _reworded_values(text: str) -> list[Value]:
    """The values, also as code would spell them. Code spells "is Redis" as redis, and "is off" as false."""
    values = [Value(word.lower()) for word in _STATED.findall(text) if word.istitle()]
    switches = [] if _SUPPOSED.search(text) else _SWITCHED.findall(text)
    return values + [Value("true" if is_on else "false") for is_on in switches]


def _names(text: str, spans: list[str]) -> dict[str, bool]:
    quoted = " ".join(re.findall(r"`([^`\n]+)`", text))
    in_code = {match[1] for match in _NAME.finditer(quoted)}
    names = {}
    for match in _NAME.finditer(text):
        name = match[1]
        is_shaped = bool(_CODE_SHAPED.search(name))
        is_call = bool(match[2]) and not text.startswith("s)", match.end())
        is_assigned = text[match.end() :].lstrip().startswith(("=", ":")) and name in in_code
        if is_shaped or is_call or is_assigned or name in spans or (name.isupper() and len(name) > 2):
            is_quoted_code = name in in_code and (is_shaped or name[0].isupper())
            names[name] = is_call or is_quoted_code or (is_shaped and (name.isupper() or name[0] == "-"))
    for span in spans:
        if _QUOTED_NAME.fullmatch(span):
            names.setdefault(span, False)
    return names


def _numbers(text: str) -> list[Value]:
    for number, word in enumerate(_NUMBER_WORDS, 2):
        text = re.sub(rf"\b{word}\b", str(number), text)
    text = re.sub(r"\b(?:one|(?<=for )an?|(?<=after )an?)(?= (?:second|minute|hour|day)\b)", "1", text)
    found = []
    for match in _NUMBER.finditer(text):
        digits = match[1].replace(",", "").replace("_", "")
        unit = (match[2] or "").lower()
        scales = _SCALES.get(_UNITS.get(unit, unit).removesuffix("s") + "s", ())
        amounts = tuple(float(digits) * scale for scale in (1, *scales)) if digits.count(".") < 2 else ()
        found.append(Value(digits, amounts))
    return found
