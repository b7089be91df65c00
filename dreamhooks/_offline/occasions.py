"""Tells a request that is worded like a rule but meant for one occasion. It reads what the signals read."""

import re

from dreamhooks._offline.signals import RECURRING, ROUTINE, SCOPE, TOOL

_SAYS_IT_LASTS = re.compile(
    r"\b(?:always|never|ever|no exceptions|full stop|from now on|going forward"
    r"|(?:every|each|any) ?(?:time|commit|push|pr|release|change))\b"
)
_SIGNS = (
    # One thing out of those at hand.
    r"\b(?:the|your) (?:first|second|third|last|other|old|new|existing|original|previous|failing|\w+(?= one\b)) "
    r"(?:ones?|option|approach|version|draft|design|wording|idea|way|helper|endpoint|commit|test|two|three)\b"
    r"|\b(?:use|keep|with|chose|picked) (?:yours?|mine|plan \w)\b|\b(?:the|all) (?:two|three|four|five)\b",
    r"(?<!see )#\d|\b(?:ticket|issue) (?:[a-z]+-)?\d|\bversion to v?\d",
    # What happened in this conversation.
    r"\b(?:you|i) just \w+|\b(?:the \w+(?: \w+)?|prefer what) (?:you|i) (?:\w+[^e\W]ed|wrote|made|had|found|sent)\b"
    r"|\bonce more\b|\bthis once\b|\bjust do it\b|\band fix the\b",
    # The calendar.
    r"\b(?:this|next) (?:week|month|morning|afternoon)\b|^we \w+ on (?:mon|tues|wednes|thurs|fri)day\b"
    r"|\b(?:to meet(?! the)|the meeting|stand-?up|lunch|the deadline is|the demo(?= is|\W*$))\b"
    r"|\b(?:in an|another) hour\b|\buntil the \w+ is\b",
    # A state that will pass.
    r"^(?!.*\b(?:when|unless|if)\b).*(?:\b(?:is|are)|'m|'s|'re) (?:not |still )?"
    r"(?:(?:running|working|testing|waiting|rebasing|editing|debugging|down|red|busy)\b|mid-)"
    r"(?!.*\ball the time| (?:behind|under|as) )",
    r"\b(?:is|are) \w+ing it\W*$|, i'(?:ll|m) (?!.*\ball the time)",
    # Work handed out along with a fact.
    r"^we\b[^,]*, (?:so |now |please )*(?:add|write|build|create|implement) an? (?!.*\b(?:each|every)\b)",
    # What becomes of one piece of work.
    r"\b(?:decided|agreed) (?:not )?to (?:postpone|cancel|wait|talk|reschedule"
    r"|(?:revert|close|merge|ship) (?:the|your))\b",
    r"^(?:use|run) .* to (?:find|see|run|check|fix) (?:the|this|that|it)\b",
)
_ONE_OCCASION = re.compile("|".join(_SIGNS))
_AT_LEISURE = re.compile(
    r"\b(?:whenever|any ?time|next time) (?:you|we)(?:(?:'re| are) (?:ready|done|finished|free|back|happy|able)"
    r"| (?:get|have|find) (?:an? |the |some )?(?:chance|minute|moment|sec|second|time)"
    r"| (?:can|want|like|finish|feel like it|\w+ it)(?=,|\W*$))"
)
# Each task reaches these steps once, so naming one does not say "every time".
_STEP = re.compile(
    r"\b(?:before|after|when|if) (?:you |we |a )?(?:commit|push|merg|releas|deploy|publish"
    r"|(?:open|creat|mak)\w* (?:an? (?:pr|pull request)|any changes)|change anything|running (?:the )?tests)\w*"
)
_UPKEEP = re.compile(
    r"\b(?:run|lint\w*|format\w*|type.?check\w*|rebuild|regenerate|changelog|docs|template|tests? pass\w*"
    rf"|bump the version|(?:ask|check with) me|ask(?= first| before|\W*$)|my approval)\b|{TOOL}|{ROUTINE}"
)
_POINTS = re.compile(r"\b(?:this|these|those)\b(?! (?:catches|keeps|avoids|prevents|is|way)\b)")


def is_for_one_occasion(sentence: str) -> bool:
    if _AT_LEISURE.search(sentence):
        return True
    if _SAYS_IT_LASTS.search(sentence) or re.search(SCOPE, sentence):
        return False
    if _ONE_OCCASION.search(sentence):
        return True
    if not (_STEP.search(sentence) and re.search(RECURRING, sentence)):
        return False
    request = _STEP.sub("", sentence)
    return not _UPKEEP.search(request) or bool(_POINTS.search(request))
