"""Tells a convention put as a plain statement, such as "tests go in spec/", from a report or a wish."""

import re

from dreamhooks.sources.rules._cues import AT_HAND, CLASS, CONTRAST, PROJECT, SCOPE, TOOL

_PATTERNS = (
    # Where a class of things goes, or how it is kept.
    rf"{CLASS} (?:always |never )?(?:belong|live|go) (?:in|under) (?:the )?(?:`|\S*/)",
    rf"(?:{CLASS} are|\w+ is) (?:always )?(?:stored|kept|named|written) (?:in|as) .*{CONTRAST}",
    rf"{CLASS} are always .*(?:{SCOPE}|\bin our |{TOOL})",
    r"(?:commit messages|branch names|pr titles) (?:always )?(?:start with|follow|use) ",
    # What the project is built with.
    rf"(?:our|the) \w+ (?:uses?|runs? (?:with|on)) `?{TOOL}\S*,? not ",
    rf"we(?:'re| are) an? \S+ shop|this is an? {TOOL} {PROJECT}(?:\W*$|, (?:don'?t |do not )?use )",
    r"our (?:style ?guide|conventions?|policy|guidelines) (?:requires?|forbids?|bans?) ",
    # What is banned.
    r"(?:\S+ ){1,4}(?:is|are) off.limits\b",
    rf"(?:\S+ ){{1,4}}(?:is|are) (?:forbidden|not allowed) {SCOPE}",
)
_CONVENTION = re.compile("|".join(_PATTERNS))
_COMPLAINT = re.compile(r"\b(?:but|why|wrong|should|fix|move)\b")


def is_convention(clause: str) -> bool:
    if not _CONVENTION.match(clause):
        return False
    return not _COMPLAINT.search(clause) and not AT_HAND.search(re.sub(rf"{SCOPE}|^this is an? ", "", clause))
