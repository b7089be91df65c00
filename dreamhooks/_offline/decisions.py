"""Tells whether an English clause states a decision or a preference. It reads what the signals read."""

import re

from dreamhooks._offline.signals import (
    AT_HAND,
    CLASS,
    CONSEQUENCE,
    CONTRAST,
    DONT,
    GENERAL_SUBJECT,
    NOT_LASTING,
    PROJECT,
    REASON,
    ROUTINE,
    SCOPE,
    TOOL,
    is_command,
)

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


def is_decision(clause: str) -> bool:
    if re.match(
        r"(?:we|the team)(?:'ve| have)? (?:\w+ly |already |all )?"
        r"(?:decided|agreed|standardi[sz]ed on|settled on)\b|decision:",
        clause,
    ):
        return True
    if re.match(r"we(?:'ve| have)? (?:switched|migrated) from \S+ to \S+$", clause):
        return True
    chosen = re.match(
        r"(?:we|i)(?:'ve| have)? (?:went with|chose|picked|decided|opted"
        r"|switched (?:to|from)|moved (?:to|from|off|away)|dropped|stopped using)\b"
        r"|(?:let'?s|we'll|we will|we're) (?:go(?:ing)? with|stick(?:ing)? (?:with"
        r"|to)|stay(?:ing)? (?:on|with)) (?!\w\b|your|the (?:first|second|last))",
        clause,
    )
    return chosen is not None and bool(
        REASON.search(clause) or (clause.startswith("we ") and re.search(CONTRAST, clause))
    )


def is_preference(clause: str) -> bool:
    return bool(
        re.match(
            r"i (?:always|generally|usually|strongly) (?:prefer|want|like) |i (?:never|don'?t ever) want "
            r"|i prefer (?!the\b|option|your|\w\b|to (?:keep|leave|wait|go|start))"
            r"|i (?:hate|don'?t like|dislike) (?:it )?when you "
            rf"|i (?:like|hate|dislike|don'?t (?:like|want)) (?:\w+ )?(?<!the )(?!new |generated){ROUTINE}",
            clause,
        )
    )


def is_reasoned(clause: str) -> bool:
    """Whether it is a ban or a requirement whose reason lies outside the conversation."""
    parts = re.split(rf"{REASON.pattern}| [-—–]+ |—|[;:] |, (?=(?:it|they)\b)", clause, maxsplit=1)
    if (
        len(parts) < 2
        or NOT_LASTING.search(parts[1])
        or len(parts[1].split()) < 3
        or is_command(parts[1].strip())
    ):
        return False
    is_ban = re.match(
        rf"(?:{DONT}|we can(?:'t|not)(?= use)) (?!worry|bother|forget|need|know|think|care"
        r"|see|want|like|understand|have|fix|implement|do\b)",
        clause,
    )
    is_duty = re.match(
        rf"{GENERAL_SUBJECT}(?:\S+ ){{1,8}}?(?:must|ha(?:s"
        r"|ve) to) (?!have been|be (?:an?|some\w*|fixed|updated)\b)",
        parts[0],
    )
    is_way = re.match(r"(?:use|keep|store|pin) (?!going|working)", clause)
    is_explicit = REASON.search(clause) or CONSEQUENCE.search(parts[1])
    return bool(
        ((is_ban or is_duty) and is_explicit)
        or (is_way and REASON.search(clause) and CONSEQUENCE.search(parts[1]))
    )


def is_reasoned_by(clause: str, following: str) -> bool:
    """Whether the next sentence turns a ban or a choice into one that lasts."""
    is_general = re.search(ROUTINE, clause) or not re.search(r"\b(?:the|an?|my)\b", clause)
    is_order = is_general and re.match(rf"(?:{DONT}|use|pin) \S+ \S", clause) and not AT_HAND.search(clause)
    is_lasting = CONSEQUENCE.search(following) and not re.search(
        r"\b(?:this|that|\w+(?<!th)ing)\b", following
    )
    return bool(is_order and is_lasting) and is_reasoned(f"{clause.rstrip('.!')} because {following}")


def is_convention(clause: str) -> bool:
    if not _CONVENTION.match(clause):
        return False
    return not _COMPLAINT.search(clause) and not AT_HAND.search(re.sub(rf"{SCOPE}|^this is an? ", "", clause))
