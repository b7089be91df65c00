"""Take secrets out of text before it is stored, logged or sent.

A secret is known by its own shape (a vendor's prefix, a PEM block), by standing near a word for a secret, or,
if it looks like any word, by its place (after `password=`).
Every pattern is compiled only once its signal has been seen, and can fail only after a bounded stretch of text.
"""

from collections.abc import Iterator

from dreamhooks._core.secrets.names import assignment_spans
from dreamhooks._core.secrets.nearness import nearby_spans
from dreamhooks._core.secrets.places import place_spans
from dreamhooks._core.secrets.private import without_private
from dreamhooks._core.secrets.shapes import private_key_spans, token_spans
from dreamhooks._core.secrets.values import Span, compiled

MARK = "[REDACTED]"
_COLOUR = r"\[\d[\d;]{0,20}m"
_ESCAPE = r"\x1b(?:\[[mK])?|\\\\?(?:u001[bB]|x1[bB]|033|e)(?= )|\^\[(?= )"


def redact(text: str) -> str:
    """The text without its `<private>` passages, and with each secret replaced by `[REDACTED]`."""
    return without_secrets(without_private(text))


def without_secrets(text: str) -> str:
    """The text without secrets. Unlike `redact` it leaves tags alone, for text put together from redacted parts."""
    # Taking one secret out can put another within a pattern's reach.
    for _ in range(4):
        spans = sorted(secret_spans(text))
        if not spans:
            break
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [text[position:start], MARK]
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    return text


def is_private(text: str) -> bool:
    """Whether the text holds a secret, the mark of one, someone's home folder or an e-mail address."""
    home = (
        r"(?:(?<![\w.~-])|(?<=/mnt/[a-z])|(?<=/var))(?:/home/"
        r"|/Users/|/root/|[A-Za-z]:[\\/]{1,2}[Uu]sers[\\/]{1,2})"
        r"(?!(?:user(?:name)?|you|runner|node|app|ubuntu|vscode"
        r"|linuxbrew|Shared|Public)(?![\w.-]))[^\s$<{%*/\\`]"
        r"|/-(?:Users|home)-\w"
    )
    address = (
        r"(?<=[\w+-])(?<!\bgit)@(?!example\.|\dx\.)(?:[A-Za-z0-9-]{1,63}\.){1,5}[A-Za-z]{2,24}\b(?![.-]?\w)"
    )
    return (
        MARK in text
        or bool(compiled(home).search(text))
        or ("@" in text and bool(compiled(address).search(text)))
        or next(secret_spans(text), None) is not None
    )


def secret_spans(text: str) -> Iterator[Span]:
    if "[" in text and compiled(_COLOUR).search(text):  # blanked, so that positions hold
        for code in (_COLOUR, _ESCAPE):
            text = compiled(code).sub(lambda match: " " * len(match[0]), text)
    yield from token_spans(text)
    if "PRIVATE KEY" in text:
        yield from private_key_spans(text)
    # U+0130 is the one letter whose lower case is longer, which would shift every position.
    lower = text.replace("\u0130", "i").lower()
    yield from place_spans(text, lower)
    yield from nearby_spans(text, lower)
    if "=" in text or ":" in text:
        yield from assignment_spans(text, lower)
