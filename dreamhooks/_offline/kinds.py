"""Tells whether an English clause states a rule, or else asks `_decisions`. It reads what the signals read."""

import re

from dreamhooks._offline.decisions import is_convention, is_decision, is_preference, is_reasoned
from dreamhooks._offline.signals import (
    AT_HAND,
    BEHAVIOUR,
    CLASS,
    CONDITION,
    CONTRAST,
    DONT,
    DUTY,
    EVER,
    GENERAL_SUBJECT,
    HABIT,
    NOT_LASTING,
    PROJECT,
    REASON,
    RECURRING,
    ROUTINE,
    SCOPE,
    TOOL,
    YOU,
    Kind,
    is_command,
)


def kind_of(clause: str, frame: str) -> Kind | None:
    """What a sentence states from this clause on, given its opening: future, reminder, told or none."""
    if is_decision(clause):
        return "decision"
    if is_preference(clause):
        return "preference"
    if not frame and re.search(BEHAVIOUR, clause):
        return None
    tests = (
        _is_absolute,
        _is_custom,
        _is_recurring,
        _is_choice_of_tool,
        _is_about_routine,
        _is_standing_order,
        is_convention,
    )
    if any(test(clause) for test in tests) or _is_framed(clause, frame):
        return "rule"
    return "decision" if is_reasoned(clause) else None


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
        re.search(rf"{TOOL}|{ROUTINE}|{SCOPE}|{RECURRING}|\b(?:we|our|tests?|lint\w*|commit|push)\b", clause)
    )


def leads_in(clause: str) -> bool:
    """Whether a clause is needed to understand the rule that follows it."""
    return bool(
        re.match(
            rf"{CONDITION}|{DONT}|(?:because|since"
            r"|stop \w+ing|use|we(?: are|'re)(?! \w+ing))\b",
            clause,
        )
    )


def _is_absolute(clause: str) -> bool:
    if re.match(rf"(?:{YOU}|you )?{EVER}", clause):
        return not clause.startswith(("you always", "you never"))
    if re.match(
        rf"{CONDITION}[^,]{{3,80}} (?:you {DUTY} )?always (?:run|use|add|update|check|make sure)\b", clause
    ):
        return not re.search(r"\b(?:i|we|they|to|will|\w+s) always", clause)
    duty = re.match(
        rf"{GENERAL_SUBJECT}((?:\S+ ){{1,6}}?)(must|should|needs? to|ha(?:s|ve) to) (?:always|never) ",
        clause,
    )
    if duty is None or re.search(r"\bbut (?:it|they|now)\b", clause):
        return False
    is_general = not duty[1].startswith(("the ", "a ")) and bool(
        re.search(r"s |^(?:all|every|money|code) ", duty[1])
    )
    return duty[2] == "must" or is_general or bool(re.search(ROUTINE, clause) or REASON.search(clause))


def _is_custom(clause: str) -> bool:
    if re.match(
        rf"we (?:always|never|only(?: ever)?) (?:{HABIT}|run|edit"
        r"|support|allow|test|add|log|touch|work|accept|deploy)",
        clause,
    ):
        return True
    if re.match(
        r"we (?:don'?t|do not|no longer) (?:use|do|allow|commit"
        r"|push|mock|squash|rebase|force.push|support(?= [^,]+$)|write(?= (?:\w+ )?tests)) (?!the\b|it\b|any)",
        clause,
    ):
        return True
    if re.match(
        rf"we (?:{HABIT}|(?:run|test|lint|build) (?!out|into))|we(?:'re| are) (?:using|on) |(?:this|our"
        rf"|the) {PROJECT} (?:only )?(?:uses|runs on|targets|is on) ",
        clause,
    ):
        is_complaint = re.search(
            r"\b(?:but|same|wrong|twice|should|two|three|several|and (?:it|they|now|get))\b", clause
        )
        is_settled = re.search(
            rf"{CONTRAST}|{TOOL}|{SCOPE}|\bhere\b|\bfor (?:all"
            r"|every)|everywhere|^we (?:use|follow) \S+ (?:\S+ )?for "
            rf"|^we (?:follow |{HABIT} {CLASS}(?: (?:in|under|with|as) \S+)?\W*$)",
            clause,
        )
        return not is_complaint and bool(is_settled or REASON.search(clause))
    if re.search(SCOPE, clause):
        bare = re.sub(rf"{SCOPE},? ?", "", clause)
        is_way = re.match(
            rf"{DONT} |(?:only )?(?:use|prefer) |no \w+|we "
            rf"(?:always|never|only|don'?t|run|test|log) |{EVER}",
            bare,
        )
        is_fact = clause.startswith(("in ", "for ", "on ")) and re.search(
            r"\b(?:must|lives? in|go(?:es)? (?:in|through)|are (?:always|never|\w+ed))\b", bare
        )
        return bool(is_way or is_fact)
    return False


def _is_recurring(clause: str) -> bool:
    if opening := re.match(RECURRING, clause):
        rest = clause[opening.end() :]
        unpunctuated = (
            r"\b(?:run|make sure|always|please|remember to|(?:you|we) (?:must|should|(?:need|have|want) to)) "
        )
        if re.match(r"(?:when|if|after) (?:we )?(?:creat|updat|edit)", clause) and not re.search(
            rf"{TOOL}|{ROUTINE}|`|\b(?:prs?|pull request|commit|branch|release|tests?|docs|migration)\b",
            clause,
        ):
            return False  # "when creating a user, send a mail" describes a feature
        if re.search(r"\bfix the\b|\bth(?:is|at) (?:file|function|test)\b", rest):
            return False
        return any(is_command(part.removeprefix("we also ")) for part in rest.split(", ")[1:]) or (
            "," not in rest and bool(re.search(unpunctuated, rest))
        )
    ending = re.search(RECURRING, clause)
    if (
        ending is None
        or not is_command(clause)
        or re.search(r"\b(?:so that|that|which)\b|,", clause[: ending.start()])
    ):
        return False
    return bool(
        re.match(
            rf"{YOU}?(?:run|ask|check with|update|bump|rebuild|regenerate|restart|lint|format|add an? |{DONT})",
            clause,
        )
    )


def _is_standing_order(clause: str) -> bool:
    """Whether it is a command whose grammar reaches past one occasion."""
    if re.match(
        rf"{DONT} .*\b(?:without (?:asking|checking with|my \w+)|unless i (?:\w+ly )?(?:ask|say|tell))",
        clause,
    ):
        return True
    if re.match(
        r"(?:ask|check with)(?: me)?(?: first)? before \w+ing (?!the\b|it\b)|under no circumstances ", clause
    ):
        return True
    if re.search(r", (?:always|ever)(?:\W*$| [-—–] )", clause):
        return is_command(clause) or clause.startswith("no ")
    if re.match(rf"(?:{GENERAL_SUBJECT}|if )[^-—–:]{{12,}}, (?:full stop|no exceptions)\b", clause):
        return not NOT_LASTING.search(clause)
    main = re.split(r"[,;]| [-—–] ", clause)[0]
    if AT_HAND.search(main):
        return False
    return bool(
        re.match(rf"(?:(?:{DONT}|only) use (?=\S+ \S)|{DONT} hard.?code ){CLASS}(?:\W*$| in {CLASS})", main)
        or re.match(rf"use {CLASS} everywhere\W*$|no more {TOOL}", main)
    )


def _is_choice_of_tool(clause: str) -> bool:
    if re.match(rf"(?:{DONT} (?:use|run|using)|(?:stop|quit) (?:using|running)) `?{TOOL}", clause):
        return not re.search(r"run `?git|\b(?:already|i'll|for (?:the|this|that))\b", clause)
    if re.match(rf"(?:it'?s )?`?{TOOL}\S*,? not `?{TOOL}\S*(?: please)?$", clause):
        return True
    choice = re.match(
        rf"{YOU}?(?:only )?(?:use|prefer) (?!(?:the|an?|my"
        rf"|that|this)\b)(?:\S+ ){{1,5}}?\(?(?:and )?{CONTRAST}",
        clause,
    )
    if choice is None:
        return bool(
            re.match(
                rf"only use (?!the\b).*{TOOL}|use `?{TOOL}\S* for (?:all |every|\w+ing\b(?! th))", clause
            )
        )
    return clause.startswith("prefer") or bool(
        re.search(rf"{TOOL}|\bnever\b|everywhere|{ROUTINE}", clause) or REASON.search(clause)
    )


def _is_about_routine(clause: str) -> bool:
    if re.match(
        r"(?:stop|quit) (?:(?:adding|putting|writing|creating|using|committing|mocking|asking|making up"
        rf"|apologi[sz]ing) (?!the\b|it\b|to\b)|\w+ing {ROUTINE})",
        clause,
    ):
        return True
    main = re.split(r"[,;]| [-—–] ", clause)[0]
    if not re.search(ROUTINE, main):
        return bool(re.match(r"(?:all|every) (?:\S+ ){1,4}(?:must|ha(?:s|ve) to) ", main))
    return bool(
        re.match(
            rf"{DONT} (?:add|put|use|include|push|commit|edit|force|mock|write"
            r"|mention|touch|modify|hard.?code)|no \S+ (?:\S+ )?(?:in|on|to) ",
            main,
        )
        or re.match(
            rf"(?:(?:all|every|each|our) (?:\w+ ){{1,3}}|(?:{ROUTINE}) )"
            rf"(?:{DUTY}|needs?|go(?:es)? (?:in|through)) ",
            main,
        )
        or re.match(
            r"(?:keep|write|prefix) (?:all |your )?(?:commit messages|commits|prs|pr titles|branch names) ",
            main,
        )
    )


def _is_framed(clause: str, frame: str) -> bool:
    if frame in ("future", "reminder") and re.match(r"i (?:use|prefer|deploy|(?:want|need) you to) ", clause):
        return True
    if not frame or re.match(r"(?:i|it|there|they|you(?! (?:must|should|need|have to|can'?t)))\b", clause):
        return False
    if frame == "future":
        is_plan = re.search(
            r"\b(?:could|would|may|want|will (?:need|have|add|be)|can|plan|is done)\b|'ll (?:need|add|want)"
            r"|^(?:let'?s )?(?:fix|finish|focus on) the ",
            clause,
        )
        return not is_plan and bool(
            is_command(clause)
            or re.match(rf"we\b|no |only |{CONDITION}", clause)
            or re.search(rf"\b(?:{DUTY}|go(?:es)?|uses?|are|is|needs?|lives?|per)\b|{TOOL}|{ROUTINE}", clause)
        )
    if frame == "reminder" and re.match(
        rf"(?:\w+ )?you {DUTY} (?:run|use|source|set) .+ (?:to|before|when|for) ", clause
    ):
        return True
    if re.match(rf"no {CLASS}\W*$|{CLASS} (?:don'?t|never|always) ", clause):
        return True
    if frame == "told" and re.match(r"(?:the|this|that) ", clause):
        return False  # what was said of one thing belongs to its task
    if is_command(clause):
        # Being told again to do a task does not make it a rule.
        return bool(
            re.match(
                rf"(?:only )?(?:use|prefer) (?!the\b)|{DONT} (?:use|edit|push|add|mock|run|touch)\b", clause
            )
        )
    is_statement = re.match(rf"we (?:don'?t |only )?(?:{HABIT}|run|support|deploy)", clause) or re.search(
        r"\b(?:is|are|uses?|runs?|lives?|needs?|requires?|must|goes|go|expects?|takes?|only)\b", clause
    )
    is_passing = NOT_LASTING.search(clause) or re.search(
        r"\b(?:we (?:need|want)|we(?:'re| are) \w+ing|goal|should|bug|issue|problem)\b", clause
    )
    return bool(is_statement) and not is_passing
