"""Cleaning, shortening and splitting the text of a transcript."""

import re
from collections.abc import Iterator

from dreamhooks._core.secrets.redact import redact
from dreamhooks._text.prompting import shorten

_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0B])")
# The joiners U+200C and U+200D stay: Persian and emoji are spelled with them.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    r"\ud800-\udfff\U000e0000-\U000e007f]+"
)
_PRINTABLE_ASCII = bytes(range(32, 127)) + b"\n\t"
_OUR_TAG = re.compile(r"<(dreamhooks-[\w-]{1,40})(?: [^<>\n]{0,200})?>")
# A block of ours that was pasted without its end reaches as far as its list does.
_OUR_TORN_BLOCK = re.compile(rf"{_OUR_TAG.pattern}(?:\n.+)(?:\n+[ \t]*[-#*].*)*")
_SENTENCE_ENDS = ("\n", ". ", "! ", "? ", "。", "！", "？")


def clean(text: str) -> str:
    """Text that is safe to keep: no terminal codes, nothing invisible, none of our own output, no secrets."""
    if not text.isascii() or text.encode().translate(None, _PRINTABLE_ASCII):
        text = "\n".join(_INVISIBLE.sub("", _ANSI.sub("", text)).splitlines())
    if "<dreamhooks-" in text:
        text = _OUR_TORN_BLOCK.sub("", without_blocks(text, _OUR_TAG))
    return redact(text).strip()


def split_blocks(text: str, opening: re.Pattern[str]) -> Iterator[tuple[bool, str]]:
    """Pieces of text, marked True if inside a tag. Group 1 of `opening` is what the end tag repeats."""
    at = 0
    unclosed = set()  # searching again for an end that is missing would take quadratic time
    for tag in opening.finditer(text):
        closing = f"</{tag[1]}>"
        if tag.start() < at or closing in unclosed:
            continue
        end = text.find(closing, tag.end())
        if end < 0:
            unclosed.add(closing)
            continue
        yield False, text[at : tag.start()]
        yield True, text[tag.end() : end]
        at = end + len(closing)
    yield False, text[at:]


def without_blocks(text: str, opening: re.Pattern[str]) -> str:
    return "".join(piece for inside, piece in split_blocks(text, opening) if not inside)


def abridged_by_sentence(text: str, limit: int) -> str:
    """The start and the end of a long text, which is where its point usually is."""
    if len(text) <= limit:
        return text
    head = text[: _last_break(text, 0, limit * 2 // 3)]
    tail = text[-(limit // 3) :]
    starts = [at + len(end) for end in _SENTENCE_ENDS if 0 <= (at := tail.find(end)) < len(tail) // 2]
    return f"{head.rstrip()} […] {tail[min(starts, default=tail.find(' ') + 1) :].lstrip()}"


def short_line(text: str, limit: int) -> str:
    return shorten(" ".join(text.split()), limit)


def split_sentences(text: str, limit: int) -> Iterator[str]:
    """All of the text, in pieces of at most `limit` characters that end with a sentence where one can."""
    at = 0
    while len(text) - at > limit:
        end = _last_break(text, at, at + limit)
        yield text[at:end].strip()
        at = end
    yield text[at:].strip()


def _last_break(text: str, start: int, end: int) -> int:
    earliest = start + (end - start) // 3
    for marks in (_SENTENCE_ENDS, (" ",)):
        breaks = [at + len(mark) for mark in marks if (at := text.rfind(mark, earliest, end)) >= 0]
        if breaks:
            return max(breaks)
    return end
