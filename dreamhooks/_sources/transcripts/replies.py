"""Tells the agent's findings from its running commentary."""

import re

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
