"""The English wordings of a standing rule. Everything here reads lower-case text with quotations blanked."""

import re
from typing import Literal

from dreamhooks.core._instructions import is_imperative

Kind = Literal["rule", "decision", "preference"]

_PROJECT = r"(?:repo(?:sitory)?|project|code ?base|monorepo|team|company|org|shop)"
_SCOPE = rf"(?:(?:in|on|for|across|throughout) (?:this|our|my|the whole) {_PROJECT}|around here)"
FUTURE = (
    r"(?:from (?:now|here) on(?: out|wards?)?|(?:going|moving) forward"
    r"|in (?:the )?future|next time(?= *[,:]| (?!you|we|i )))"
    r"|(?:for (?:the future|future reference|next time)|as a (?:general )?rule(?: of thumb)?|by convention"
    r"|(?:new |house |general |project |team |one |golden |hard )?(?:rule|convention|policy)(?= ?:)"
    r"|(?:our|the(?: team| project| house)?|my) (?:rule|convention|policy)(?: here)? is(?: that| to)?)"
)
REMINDER = (
    r"(?:(?:remember|(?:keep|bear) in mind)(?: that| this(?=:)|(?! (?:to|when|what|how|where|the|my|our)\b))"
    r"|(?:remember|(?:keep|bear) in mind)(?=[,:])|(?:don'?t|do not) forget that|(?:as a )?reminder(?=[,:]))"
)
TOLD = (
    r"(?:(?:(?:as|like) )?i(?:'ve| have)?(?: already| just)? (?:told you|said|keep (?:telling you|saying))"
    r"|how many times (?:do i (?:have|need) to|must i|have i) "
    r"(?:tell you|told you|say(?: it| this)?|repeat (?:myself|this))"
    r"|for the (?:last|second|third|\w+th) time)"
    r"(?: (?:before|already|earlier|yesterday|twice|last (?:time|week)|(?:\w+ ){1,2}times))*(?: that)?"
)
CHATTER = (
    r"(?:no+|nope|yes|yeah|yep|ok(?:ay)?|right|exactly|wait"
    r"|stop|wrong|look|listen|well|great|good|thanks|cool|sorry"
    r"|first|second|note|important|again|that's wrong|not quite"
    r"|heads.up|one more thing|shit|god|jesus)(?= ?[,.:;!—–]| -)"
    r"|no(?= (?:no|we|i|you|always|never|don'?t|use)\b)"
    r"|(?:please|pls|also|and|but|so|oh|ah|ok(?:ay)?|hey|hm+|ugh+"
    r"|argh+|dude|bro|man|wtf|ffs|omg|damn(?: it)?|dammit|actually"
    r"|seriously|honestly|btw|by the way|fyi|just so you know"
    r"|come on|anyway|fuck(?: sake)?|for (?:fuck|god)'?s? sake"
    r"|that's why|note that|you (?:idiot|moron))"
)
SWEARING = re.compile(
    r"\b(?:(?:mother)?f[u*]+c?kin[g']?|freaking|frigging|effing|"
    r"(?:god ?)?damn(?:ed)?(?! it)|bloody|stupid|the (?:fuck|hell)) "
    r"|,? \b(?:ffs|wtf|dammit|damn it|for (?:fuck|god)'?s? sake|you "
    r"(?:idiot|moron)|please|pls|thanks|dude|ok(?:ay)?|lol)(?=[.!?]*$)",
    re.IGNORECASE,
)
TEMPORARY = re.compile(
    r"\b(?:for now|right now|just now|yet|this time|today|tonight"
    r"|tomorrow|for the (?:moment|time being)|temporar(?:il)?y"
    r"|currently|at the moment|anything else|nothing else|until "
    r"(?:i|we)(?:'m|'re| are| am| finish| get)|while (?:i|we)"
    r"|(?:in|for|on|during) th(?:is|e current) (?:one|pr|task|session|branch"
    r"|case|change|fix|commit|step|run|feature|ticket|chat|conversation)"
    r"|maybe|perhaps|probably|might|i guess|i wonder|not sure|seems?"
    r"|looks like|(?:the )?(?:above|below)$|line \d+|option \w\b)\b"
)
REASON = re.compile(
    r"\b(?:because|since(?! (?:the )?(?:last|yesterday|v?\d))"
    r"|otherwise|or else|so that|cause|cuz|bc|due to)\b"
)
CONSEQUENCE = re.compile(
    r"\b(?:br(?:eaks?|oke)|fails?|corrupt\w*|overwrit\w+|wipe[sd]?"
    r"|deletes|deleted|lose|lost|leaks?|rejects?|requires?"
    r"|causes?|caused|costs?|crash\w*|hangs?|flaky|slow(?:er)?"
    r"|faster|safer|(?:re)?generated|deprecated|unsupported|shared"
    r"|protected|rel(?:y|ies) on|depends? on|expects?|treats?"
    r"|blocks?|takes|drifts?|conflicts?|outage|incident|bit us|burned"
    r"|can't|cannot|won't|doesn't (?:support|work|have)|last time|source of truth)\b"
)

TOOL = (
    r"\b(?:p?npm|npx|yarn|bunx?|deno|uvx?|pip3?|poetry|conda"
    r"|python3?|pytest|unittest|jest|vitest|mocha|playwright|cypress"
    r"|ruff|black|flake8|eslint|biome|prettier|mypy|rg|ripgrep|grep"
    r"|sed|rm|sudo|gh|git|jj|docker|podman|cargo|gradle|maven|mvn"
    r"|brew|nix|mise|tabs|spaces|semicolons|emojis?|(?:camel|snake"
    r"|kebab|pascal)[_ -]?case|(?:single|double) quotes|utc)\b"
)
# Things that recur in any project, so that a sentence about them is about more than the task at hand.
_ROUTINE = (
    r"\b(?:commits|commit (?:messages?|subjects?|titles?)|prs"
    r"|pull requests|pr (?:titles?|descriptions?)|branches|branch names"
    r"|releases|migrations|changesets?|co-?author\w*|co-authored-by"
    r"|force.push\w*|(?:to|on|into) (?:main|master|prod(?:uction)?)"
    r"|by hand|generated|secrets|emojis?|em.?dashes|docstrings|new "
    r"(?:code|\w+s)|in (?:unit |integration )?tests)\b|--no-verify"
)
# What a screen should do is a feature being asked for, however absolute its wording.
_BEHAVIOUR = (
    r"\b(?:always|never) (?:be |stay |remain )?(?:visible"
    r"|shown?(?! me)|display|appear|hid(?:e|den)|scroll|redirect"
    r"|enabled|disabled|open(?! an? (?:draft )?p))"
)
_HABIT = (
    r"(?:use|store|keep|put|write|name|prefer|follow|squash|rebase"
    r"|deploy|release|ship|pin|target|indent|format|version|prefix"
    r"|mock|commit|push|merge|do(?! not| need| have| want| that| this| it))\b"
)
_NO_COMMAND = (
    r"(?:mind|again|been|seen|got|gotten|gets?(?! \w+ (?:from|before))"
    r"|had|said|heard|thought|saw|did|knew|made|ran|went|came|was|were|told"
    r"|the|an?|it|that|this|in|on|at|true|false|null|empty|zero|one|two|three"
    r"|same|good|nice|happy|seem|end|see|hit|reach|know|forget(?! to)|and|or"
    r"|\w+[^e\W]ed|\w{3,}ing|\w+[^su\W]s|\d+)\b"
)
_EVER = rf"(?:always|never(?:,? ever)?|(?:don'?t|do not) ever|only ever) (?:\w+ly )?(?!{_NO_COMMAND})[a-z`]"
_DUTY = r"(?:must|should|shall|ha(?:ve|s) to|needs? to)"
_YOU = (
    rf"(?:(?:you|we) {_DUTY} |(?:make|be) sure (?:to|(?:that )?(?:you"
    r"|we)) |remember to |i (?:want|need) you to |let'?s |try to )"
)
_DONT = r"(?:don'?t|do not|avoid|(?:you|we) (?:must|should)(?: not|n'?t))"
_CONTRAST = r"(?:\bnot|\bnever|instead(?: of)?|rather than|\bover)\b"
_EVENT = (
    r"(?:commit(?:ting)?|push(?:ing)?|merg(?:e|ing)|releas(?:e|ing)|deploy(?:ing)?|publish(?:ing)?"
    r"|(?:open|creat|mak|add|writ|chang|edit|touch|modify|updat)\w* (?:an?|any|anything|new)\b)"
)
_RECURRING = (
    r"(?:(?:whenever|(?:every|each|any) ?time|next time) (?:you|we"
    r"|i (?:ask|say))\b|(?:before|after|for|on|with) (?:every|any) "
    r"(?:\w+ )?(?:commit|push|pr|pull request|merge|release|deploy|change"
    r"|edit)|(?:before|after) each (?:commit|push|pr|release|change)"
    rf"|before (?:you |we |a )?{_EVENT}(?! (?:this|these|that|it|the)\b)|"
    rf"(?:when|after|if) (?:you |we )?{_EVENT}(?! (?:this|these|that|it|the)\b)"
    r"|when (?:writing|adding|creating|naming) \w+s\b)"
)
_CONDITION = r"(?:before|after|when|whenever|if|unless|for|in|on|with|(?:every|each|any) ?time|next time)\b"
_GENERAL_SUBJECT = (
    r"(?!(?:it|its|this|that|these|those|they|there|i|we|you|which|what|something|now|then|when|if)\b)"
)
_NOT_LASTING = re.compile(
    r"\b(?:i|i'm|i'll|i've|me|my|we'll|you|your|already|still|just"
    r"|now|anymore|wrong|broken|failing|ugly|fine|not working|needed)\b"
)


def kind_of(clause: str, frame: str) -> Kind | None:
    """What a sentence states from this clause on, given its opening: future, reminder, told or none."""
    if _is_decision(clause):
        return "decision"
    if _is_preference(clause):
        return "preference"
    if not frame and re.search(_BEHAVIOUR, clause):
        return None
    tests = (_is_absolute, _is_custom, _is_recurring, _is_choice_of_tool, _is_about_routine)
    if any(test(clause) for test in tests) or _is_framed(clause, frame):
        return "rule"
    return "decision" if _is_reasoned(clause) else None


def is_command(clause: str) -> bool:
    return is_imperative(re.sub(rf"^(?:please |just |also |then |first |{_YOU})*", "", clause))


def asks_for_feature(sentence: str) -> bool:
    return bool(
        re.match(
            r"(?:(?:can you|please|let'?s|now|i (?:want|need) (?:you )?to) )*"
            r"(?:add|build|create|implement|write) (?:me )?an? "
            r"(?!rule|note|memory)",
            sentence,
        )
    )


def is_about_working(clause: str) -> bool:
    """Whether a rule is about how work is done, and so cannot be part of a feature's description."""
    return bool(
        re.search(
            rf"{TOOL}|{_ROUTINE}|{_SCOPE}|{_RECURRING}|\b(?:we|our|tests?|lint\w*|commit|push)\b", clause
        )
    )


def leads_in(clause: str) -> bool:
    """Whether a clause is needed to understand the rule that follows it."""
    return bool(
        re.match(
            rf"{_CONDITION}|{_DONT}|(?:because|since"
            r"|stop \w+ing|use|we(?: are|'re)(?! \w+ing))\b",
            clause,
        )
    )


def _is_absolute(clause: str) -> bool:
    if re.match(rf"(?:{_YOU}|you )?{_EVER}", clause):
        return not clause.startswith(("you always", "you never"))
    if re.match(
        rf"{_CONDITION}[^,]{{3,80}} (?:you {_DUTY} )?always (?:run|use|add|update|check|make sure)\b", clause
    ):
        return not re.search(r"\b(?:i|we|they|to|will|\w+s) always", clause)
    duty = re.match(
        rf"{_GENERAL_SUBJECT}((?:\S+ ){{1,6}}?)(must|should|needs? to|ha(?:s|ve) to) (?:always|never) ",
        clause,
    )
    if duty is None:
        return False
    is_general = not duty[1].startswith(("the ", "a ")) and bool(
        re.search(r"s |^(?:all|every|money|code) ", duty[1])
    )
    return duty[2] == "must" or is_general or bool(re.search(_ROUTINE, clause) or REASON.search(clause))


def _is_custom(clause: str) -> bool:
    if re.match(
        rf"we (?:always|never|only(?: ever)?) (?:{_HABIT}|run|edit"
        r"|support|allow|test|add|log|touch|work|accept|deploy)",
        clause,
    ):
        return True
    if re.match(
        r"we (?:don'?t|do not|no longer) (?:use|do|allow|commit"
        r"|push|mock|squash|rebase|force.push) (?!the\b|it\b|any)",
        clause,
    ):
        return True
    if re.match(
        rf"we {_HABIT}|we(?:'re| are) (?:using|on) |(?:this|our"
        rf"|the) {_PROJECT} (?:only )?(?:uses|runs on|targets|is on) ",
        clause,
    ):
        is_complaint = re.search(r"\b(?:but|same|wrong|twice|should)\b", clause)
        is_settled = re.search(
            rf"{_CONTRAST}|{TOOL}|{_SCOPE}|\bhere\b|\bfor (?:all"
            r"|every)|everywhere|^we (?:use|follow) \S+ (?:\S+ )?for ",
            clause,
        )
        return not is_complaint and bool(is_settled or REASON.search(clause))
    if re.search(_SCOPE, clause):
        bare = re.sub(rf"{_SCOPE},? ?", "", clause)
        is_way = re.match(
            rf"{_DONT} |(?:only )?(?:use|prefer) |no \w+|we "
            rf"(?:always|never|only|don'?t|run|test|log) |{_EVER}",
            bare,
        )
        is_fact = clause.startswith(("in ", "for ", "on ")) and re.search(
            r"\b(?:must|lives? in|go(?:es)? (?:in|through)|are (?:always|never|\w+ed))\b", bare
        )
        return bool(is_way or is_fact)
    return False


def _is_recurring(clause: str) -> bool:
    if opening := re.match(_RECURRING, clause):
        rest = clause[opening.end() :]
        unpunctuated = (
            r"\b(?:run|make sure|always|please|remember to|(?:you|we) (?:must|should|need to|have to)) "
        )
        return any(is_command(part) for part in rest.split(", ")[1:]) or (
            "," not in rest and bool(re.search(unpunctuated, rest))
        )
    ending = re.search(_RECURRING, clause)
    if (
        ending is None
        or not is_command(clause)
        or re.search(r"\b(?:so that|that|which)\b|,", clause[: ending.start()])
    ):
        return False
    return bool(
        re.match(
            rf"{_YOU}?(?:run|ask|update|bump|rebuild|regenerate|restart|lint|format|add an? |{_DONT})", clause
        )
    )


def _is_choice_of_tool(clause: str) -> bool:
    if re.match(rf"(?:{_DONT} (?:use|run|using)|stop (?:using|running)) {TOOL}", clause):
        return True
    choice = re.match(
        rf"{_YOU}?(?:only )?(?:use|prefer) (?!(?:the|an?|my"
        rf"|that|this)\b)(?:\S+ ){{1,5}}?\(?(?:and )?{_CONTRAST}",
        clause,
    )
    if choice is None:
        return bool(re.match(r"only use (?!the\b)", clause) and re.search(TOOL, clause))
    return clause.startswith("prefer") or bool(
        re.search(rf"{TOOL}|\bnever\b|everywhere|{_ROUTINE}", clause) or REASON.search(clause)
    )


def _is_about_routine(clause: str) -> bool:
    if re.match(
        r"stop (?:adding|putting|writing|creating|using|committing"
        r"|mocking|asking|apologi[sz]ing) (?!the\b|it\b|to\b)",
        clause,
    ):
        return True
    main = re.split(r"[,;]| [-—–] ", clause)[0]
    if not re.search(_ROUTINE, main):
        return bool(re.match(r"(?:all|every) (?:\S+ ){1,4}(?:must|ha(?:s|ve) to) ", main))
    return bool(
        re.match(
            rf"{_DONT} (?:add|put|use|include|push|commit|edit|force|mock|write"
            r"|mention|touch|modify|hard.?code)|no \S+ (?:\S+ )?(?:in|on|to) ",
            main,
        )
        or re.match(
            rf"(?:(?:all|every|each|our) (?:\w+ ){{1,3}}|(?:{_ROUTINE}) )"
            rf"(?:{_DUTY}|needs?|go(?:es)? (?:in|through)) ",
            main,
        )
        or re.match(
            r"(?:keep|write|prefix) (?:all |your )?(?:commit messages|commits|prs|pr titles|branch names) ",
            main,
        )
    )


def _is_decision(clause: str) -> bool:
    if re.match(
        r"(?:we|the team)(?:'ve| have)? (?:\w+ly |already |all )?"
        r"(?:decided|agreed|standardi[sz]ed on|settled on)\b|decision:",
        clause,
    ):
        return True
    chosen = re.match(
        r"(?:we|i)(?:'ve| have)? (?:went with|chose|picked|decided|opted"
        r"|switched (?:to|from)|moved (?:to|from|off|away)|dropped|stopped using)\b"
        r"|(?:let'?s|we'll|we will|we're) (?:go(?:ing)? with|stick(?:ing)? (?:with"
        r"|to)|stay(?:ing)? (?:on|with)) (?!\w\b|your|the (?:first|second|last))",
        clause,
    )
    return chosen is not None and bool(
        REASON.search(clause) or (clause.startswith("we ") and re.search(_CONTRAST, clause))
    )


def _is_preference(clause: str) -> bool:
    return bool(
        re.match(
            r"i (?:always|generally|usually|strongly) (?:prefer|want|like) |i (?:never|don'?t ever) want "
            r"|i prefer (?!the\b|option|your|\w\b|to (?:keep|leave|wait|go|start))"
            r"|i (?:hate|don'?t like|dislike) (?:it )?when you ",
            clause,
        )
    )


def _is_framed(clause: str, frame: str) -> bool:
    if not frame or re.match(r"(?:i|it|there|they|you(?! (?:must|should|need|have to|can'?t)))\b", clause):
        return False
    if frame == "future":
        is_plan = re.search(
            r"\b(?:could|would|may|want|will (?:need|have|add|be)|can|plan)\b|'ll (?:need|add|want)", clause
        )
        return not is_plan and bool(
            is_command(clause)
            or re.match(rf"we\b|no |only |{_CONDITION}", clause)
            or re.search(rf"\b(?:{_DUTY}|go(?:es)?|use|are|is)\b", clause)
        )
    if is_command(clause):
        # Being told again to do a task does not make it a rule.
        return bool(
            re.match(
                rf"(?:only )?(?:use|prefer) (?!the\b)|{_DONT} (?:use|edit|push|add|mock|run|touch)\b", clause
            )
        )
    is_statement = re.match(rf"we (?:don'?t |only )?(?:{_HABIT}|run|support|deploy)", clause) or re.search(
        r"\b(?:is|are|uses?|runs?|lives?|needs?|requires?|must|goes|go|expects?|takes?|only)\b", clause
    )
    is_passing = _NOT_LASTING.search(clause) or re.search(
        r"\b(?:we (?:need|want)|we(?:'re| are) \w+ing|goal|should|bug|issue|problem)\b", clause
    )
    return bool(is_statement) and not is_passing


def _is_reasoned(clause: str) -> bool:
    """A ban or a requirement whose reason lies outside the conversation."""
    parts = re.split(rf"{REASON.pattern}| [-—–]+ |—|[;:] |, (?=(?:it|they)\b)", clause, maxsplit=1)
    if (
        len(parts) < 2
        or _NOT_LASTING.search(parts[1])
        or len(parts[1].split()) < 3
        or is_command(parts[1].strip())
    ):
        return False
    is_ban = re.match(
        rf"{_DONT} (?!worry|bother|forget|need|know|think|care"
        r"|see|want|like|understand|have|fix|implement|do\b)",
        clause,
    )
    is_duty = re.match(
        rf"{_GENERAL_SUBJECT}(?:\S+ ){{1,8}}?(?:must|ha(?:s"
        r"|ve) to) (?!have been|be (?:an?|some\w*|fixed|updated)\b)",
        parts[0],
    )
    is_way = re.match(r"(?:use|keep|store|pin) (?!going|working)", clause)
    is_explicit = REASON.search(clause) or CONSEQUENCE.search(parts[1])
    return bool(
        ((is_ban or is_duty) and is_explicit)
        or (is_way and REASON.search(clause) and CONSEQUENCE.search(parts[1]))
    )
