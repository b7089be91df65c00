"""Takes out the passages that stand in `<private>` tags. The prompt hook uses it, so it imports nothing."""

GAP = "[private]"
_LONGEST_TAG = 120
_EMPTY = "<private></private>"
_SEAM = "\n\0\n"


def without_private(text: str) -> str:
    """The text without its private passages. One in mid-sentence leaves a mark, so the rest is not misread."""
    spans = private_spans(text)
    if not spans:
        return text
    kept = [text[: spans[0][0]]]
    for (_, end), (following, _) in zip(spans, [*spans[1:], (len(text), 0)], strict=True):
        before, after = kept[-1].rstrip(" \t"), text[end:following]
        is_midway = before[-1:] not in "\n.!?。" and after.strip(" \t")[:1] not in "\r\n"
        kept[-1:] = [kept[-1], GAP, after] if is_midway else [before, after]
    return "".join(kept).strip()


def without_private_across(pieces: list[str]) -> list[str]:
    """The pieces of one message without its private passages, which may run from piece to piece."""
    whole = _SEAM.join(piece.replace("\0", "") for piece in pieces)
    spans = private_spans(whole)
    if not spans:
        return pieces
    kept, position = [], 0
    for start, end in spans:
        kept += [whole[position:start], _EMPTY, (_SEAM + _EMPTY) * whole.count("\0", start, end)]
        position = end
    return [without_private(piece) for piece in "".join([*kept, whole[position:]]).split(_SEAM)]


def private_spans(text: str, *, closed_only: bool = False) -> list[tuple[int, int]]:
    """Where the passages are, tags included, in order.

    Tags nest. A lone tag hides all that could be its passage, unless it is only mentioned or `closed_only` is set.
    """
    if "<" not in text:
        return []
    spans: list[tuple[int, int]] = []
    opened: list[tuple[int, bool]] = []
    for start, end, closes in _tags(text):
        is_mention = _is_mention(text, start, end)
        if not closes:
            opened.append((start, is_mention))
        elif opened:
            begin, began_as_mention = opened.pop()
            if not (is_mention and began_as_mention and text.find("\n", begin, start) >= 0):
                _add(spans, begin, end)
        elif not (is_mention or closed_only):
            _add(spans, spans[-1][0] if spans else 0, end)
    unclosed = [start for start, is_mention in opened if not is_mention]
    if unclosed and not closed_only:
        _add(spans, unclosed[0], len(text))
    return spans


def _add(spans: list[tuple[int, int]], start: int, end: int) -> None:
    while spans and spans[-1][1] > start:
        start = min(start, spans.pop()[0])
    spans.append((start, end))


def _tags(text: str) -> list[tuple[int, int, bool]]:
    """The start and end of each tag, and whether it closes."""
    lower = text.replace("\u0130", "i").lower()  # the one letter whose lower case is longer
    tags = []
    name = lower.find("private")
    while name >= 0:
        after = name + len("private")
        start, end = lower.rfind("<", max(0, name - 5), name), lower.find(">", after, after + _LONGEST_TAG)
        if start >= 0 and end >= 0:
            slash, rest = lower[start + 1 : name].strip(), lower[after:end]
            has_attribute = rest[:1].isspace() and "=" in rest and "<" not in rest and start + 1 == name
            if slash in ("", "/", "\\/") and (has_attribute or not rest.strip()):
                tags.append((start, end + 1, bool(slash)))
        name = lower.find("private", after)
    return tags


def _is_mention(text: str, start: int, end: int) -> bool:
    """Whether the tag stands alone in quotes, or is a type's parameter as in `PKey<Private>`."""
    before, after = text[start - 1 : start], text[end : end + 2].lstrip("\\")[:1]
    if before and before in "`'\"":
        return before == after
    return before.isascii() and before.isalpha() and text[start:end] == "<Private>"
