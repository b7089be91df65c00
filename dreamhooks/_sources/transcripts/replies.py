"""Tells the agent's findings from its running commentary, and finds the items of a reply that the user names."""

import re
from collections import Counter

from dreamhooks._sources.transcripts.text import short_line

_LONG_CHARS = 600  # nobody narrates at this length
_SHORT_CHARS = 50

_FINDING = re.compile(
    r" (?:root cause|because|caused by|due to|turns out|culprit|that explains|that's why"
    r"|which is why|workaround|(?:issue|problem|bug|cause|reason|fix|catch)(?: here)?(?: is| was|:)"
    r"|(?:found|see) the (?:issue|problem|bug)"
    r"|(?:doesn't|does not|don't) (?:support|allow|accept|work)|only works|i was wrong|my mistake"
    r"|porque|parce que|weil|ursache)"
)
_FINDING_IN_CJK = re.compile(r"原因|根因|因為|因为|問題(?:是|在|は)|问题(?:是|在)")
_NARRATION = re.compile(
    r"(?:(?:now|next|first|ok|okay|good|great|perfect)\W+)?(?:let me|let's|i'll|i will) ", re.I
)
_ITEM_START = re.compile(r"^(?=#{1,6} |[-*•] |\**\d{1,2}[.)]|\| |\*\*)", re.M)
_ITEM_NUMBER = re.compile(r"[#*|\s]*(?:[^\W\d]+ #?)?(\d{1,2})(?:[.):]| \|)")
_NUMBERS = re.compile(r"(?<![\w.])(\d{1,2})(?:\s?[-–]\s?(\d{1,2}))?(?!\w|\.\d)")
_LONG_WORD = re.compile(r"\w{5,}")
_MOST_ITEMS = 6
_ITEM_CHARS = 300


def named_items(reply: str, kept: str, prompt: str) -> str:
    """The list items and sections that `kept` lacks and the prompt names: by number, or by two words of their own."""
    items = [item for item in _ITEM_START.split(reply) if item.strip()]
    numbers = {
        n for first, last in _NUMBERS.findall(prompt) for n in range(int(first), int(last or first) + 1)
    }
    words = [set(_LONG_WORD.findall(item.lower())) for item in items]
    counts = Counter(word for each in words for word in each)
    telling = {word for word in _LONG_WORD.findall(prompt.lower()) if counts[word] == 1}
    named = []
    for item, own in zip(items, words, strict=True):
        number = _ITEM_NUMBER.match(item)
        is_named = (number and int(number[1]) in numbers) or len(own & telling) >= 2
        if is_named and item.strip()[:_ITEM_CHARS] not in kept:
            named.append(short_line(item, _ITEM_CHARS))
    return "\n".join(named[:_MOST_ITEMS])


def is_finding(text: str) -> bool:
    """Whether words said between two tool calls explain something."""
    if len(text) >= _LONG_CHARS:
        return True
    if not text.isascii() and _FINDING_IN_CJK.search(text):
        return True
    return len(text) >= _SHORT_CHARS and bool(_FINDING.search(" " + text.lower().replace("*", "")))


def is_narration(text: str) -> bool:
    """Whether the agent's last words only announce a step that it had yet to take."""
    text = text.strip()
    return len(text) < 120 and bool(_NARRATION.match(text)) and _looks(text) and not is_finding(text)


def _looks(text: str) -> bool:
    return text.endswith(":") or bool(re.search(r"\b(?:read|check|look|see|search|explore|start by)\b", text))
