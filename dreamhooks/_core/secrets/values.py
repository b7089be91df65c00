"""Tells a value that could be a secret from a placeholder, a word or a name in code."""

import re
from functools import cache, lru_cache

Span = tuple[int, int]

_BARE = r"[^\s\"'`\\]{1,4096}+"
VALUE = (
    rf"(?:\\{{0,3}}(?P<quote>[\"'`])(?P<quoted>(?:(?!\\{{0,3}}"
    rf"(?P=quote))[^\n]){{1,4096}}+)|(?P<bare>{_BARE}))"
)


_PLACEHOLDER = (
    r"^[$<{%\[(*~/@&!#-]\W*$|^(?:\$[{(]|\$[a-z_]+\d?$|[<{\[]|%[(s]|%\w+%|~?\.{0,2}/[\w.-]+/|\w+://)|\$\{|\{\{"
    r"|\[redacted|\.\.\.|…|\*\*\*|xxxx|^x+$|(?:^|[_ -])(?:your|my|some|test|fake|mock|sample)[_ -]|^your"
    r"|placeholder|example|dummy|change[_-]?(?:me|this)|replace[_-]?(?:me|with|this)|[_-]here$|redacted"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key|none|null|nil|undefined|true|false|yes|no|"
    r"str(?:ing)?|bytes|text|any|int|number|bool(?:ean)?|required|optional|test|todo|value|empty|hidden)$"
)
CODE = (
    r"^[&*!@]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*[(\[<]"
    r"|^[&*!@]?[A-Za-z_$][a-zA-Z_]*\d{0,2}(?:(?:\??\.|->|::)[A-Za-z_]+\d{0,3}[A-Za-z_]*)+!?$"
    r"|^\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|^[a-z]+\d{0,2}(?:_[a-z]+\d{0,2})+$|^[(=>]"
)
_SPEAKABLE = (
    r"(?=.{3})(?!.*(?:q[^ul]|[jx][^aeiouptc]|[jkqvwxz].*[jkqvwxz].*[jkqvwxz]|[hvwz][bcdfgjkmpqvxz]))"
    r"[^aeiouy]{0,3}+(?:[aeiouy]{1,3}+[^aeiouy]{0,4}+)++"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _is_placeholder(value: str) -> bool:
    return bool(compiled(_PLACEHOLDER).search(value.lower()) or compiled(r"\$[A-Z][A-Z0-9_]*$").match(value))


def is_literal(value: str) -> bool:
    return len(value) >= 3 and not _is_placeholder(value)


def is_random(value: str) -> bool:
    """Whether digits and cases alternate more often than they do in a name."""
    if len(value) < 8 or " " in value or _is_placeholder(value):
        return False
    runs = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(value)
    return len(runs) >= 4 and sum(map(len, runs)) / len(runs) < 3.6 and not value.replace(".", "").isdigit()


@lru_cache(maxsize=1024)
def is_noise(value: str) -> bool:
    """Whether most of it cannot be read as words, numbers or a date. Stricter than `is_random`."""
    if len(value) < 8:
        return False
    runs = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(value)
    letters = [run for run in runs if not run.isdigit()]
    words = [len(run) for run in letters if compiled(_SPEAKABLE).fullmatch(run.lower())]
    size, changes = sum(map(len, runs)), len(runs) - len(compiled(r"[A-Za-z0-9]+").findall(value))
    if changes >= max(7, size / 3):
        return True
    if max(words, default=0) >= 6 and size - sum(words) < min(
        16, 0.65 * size
    ):  # a name such as Ed25519PrivateKey
        return False
    is_jumbled = changes >= 3 or max(map(len, letters), default=0) >= 12
    return is_jumbled and sum(words) < (0.8 if changes >= 6 and value.isalnum() else 0.6) * size


def is_no_word(value: str) -> bool:
    """Whether a value could not be the next word of a sentence, or a name in code."""
    if not is_literal(value) or len(value) < 5 or compiled(CODE).search(value):
        return False
    if compiled(r"(?i)(?:sha|base|utf|argon|pbkdf|aes|md|u?int|oauth)-?\d+\w{0,2}$|\d+[-+]\w*$").match(value):
        return False
    return bool(compiled(r"\d|\w[!@#$%^&*+]").search(value.rstrip("*"))) or is_random(value)


def is_credential(value: str) -> bool:
    return is_random(value) or (len(value) >= 12 and " " not in value and is_no_word(value))


def value_span(match: re.Match[str]) -> Span:
    if match["bare"] is None:
        return match.span("quoted")
    return match.start("bare"), match.start("bare") + len(match["bare"].rstrip(".,;:)]}。，"))
