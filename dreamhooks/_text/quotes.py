"""Finds a quote in its source. This is what makes a receipt a receipt."""

import re

MAX_QUOTE_CHARS = 600
# Shorter than this ("yes", "do it"), words are found anywhere and prove nothing. Bytes are fair to CJK.
MIN_QUOTE_BYTES = 8

# Models copy words faithfully, but not spacing, emphasis or the shape of quotation marks.
_DRESSING = r"[\s*`\"'“”‘’\\‹<]"


def find_quote(source: str, quote: str) -> str | None:
    """The source's own spelling of the quote, or None if it is not there."""
    if source.startswith("/") and quote.strip() == source:  # a slash command says enough, however short
        return source[:MAX_QUOTE_CHARS]
    pieces = [piece for piece in re.split(f"{_DRESSING}+", quote.strip().strip(".…")) if piece]
    if len("".join(pieces).encode("utf-8", "replace")) < MIN_QUOTE_BYTES:
        return None
    if quote in source and not quote.rstrip(".")[-1].isdigit():
        return quote.strip()[:MAX_QUOTE_CHARS]
    whole_number = r"(?!\d)" if pieces[-1][-1].isdigit() else ""
    match = re.search(f"{_DRESSING}*".join(map(re.escape, pieces)) + whole_number, source, re.IGNORECASE)
    return match[0][:MAX_QUOTE_CHARS] if match else None


def quotes_overlap(first: str, second: str) -> bool:
    """Whether two quotes from one place are mostly the same words."""
    one, other = (set(re.findall(r"\w+", quote.casefold())) for quote in (first, second))
    return first in second or second in first or 2 * len(one & other) > min(len(one), len(other))
