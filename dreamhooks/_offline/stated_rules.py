"""Find the standing rules and decisions that a person stated in so many words, without a model.

A rule stored by mistake is repeated to the agent in every session, so whatever is in doubt is left out.
"""

import re
from dataclasses import dataclass

from dreamhooks._offline import kinds, languages, signals
from dreamhooks._offline.decisions import is_reasoned_by
from dreamhooks._offline.occasions import is_for_one_occasion
from dreamhooks._offline.own_sentences import Sentence, own_sentences

MAX_TEXT = 300

_OPENING = re.compile(
    rf"(?:(?:(?P<future>{signals.FUTURE})|(?P<reminder>{signals.REMINDER})"
    rf"|(?P<told>{signals.TOLD})|{signals.CHATTER})(?![\w'/-])"
    rf"|{languages.CHATTER}|[*¡]+)[\s,.:;!—–]*(?:- )?"
)
_FUTURE_LATER = re.compile(r"\b(?:from now on|going forward)\b|\b(?:in (?:the )?future|next time)\W*$")
_CLAUSE_BREAK = re.compile(
    r"[,;:] +| [-—–]+ |[—–]| (?=(?:and|but|so) (?:please|always|never|from now|remember|we|don't)\b)"
)
_QUESTION = re.compile(
    r"[?？]|^(?:why|what|how|where|which|should|shall|can|could|would|is|are|does|did|do (?:we|you|i))\b"
    r"|, is (?:it|that|this)\b"
)
_POLITE = re.compile(r"(?:can|could|would|will) you (?:please )?(?=always |never |from now on)")
_TAG = re.compile(r",? (?:ok(?:ay)?|remember|got it|understood)\?+$")
_REQUEST_AFTER = re.compile(
    r"(?:[,;] *| [-—–]+ )(?:(?:so|and|now|please|just) )*(?:(?:fix"
    r"|redo|revert|undo|change|update|remove|switch|convert|rewrite"
    r"|move|put|do) (?:it|that|this|them|those|these)\b|(?:fix|redo"
    r"|revert|undo) |try again|(?:can|could) you|now |go ahead|why )"
)
# In "Always reviewer, please read the diff" the first words call somebody, and the rest is a task.
_ADDRESS = re.compile(r"(?:always|never) ([\w-]+), please (?!don|do not|never|always)\w")
_WRITE_THIS = re.compile(
    r"\b(?:that says|saying|should say|the (?:text|sentence|phrase)|e\.g\.|for example|such as|like):? *$"
)
_DANGLING = re.compile(
    r"^(?:it|its|they|he|she)\b|\b(?:this|these|those)\b(?! (?:repo"
    r"|project|code ?base|monorepo|team|company|machine|app|org|shop))"
    r"|\b(?:do|use|with|like|to|on|for|about|say|touch|change"
    r"|edit|run) that\b|\bthat (?:one|way|file|again)\b"
    r"|\bthe (?:same|other|former|latter|above)\b(?! \w+ (?:as|in))|\b(?:do so|there$)"
)
_PRONOUN = re.compile(r"\b(?:it|them|there)\b")
_SMALL_WORDS = re.compile(
    r"\b(?:always|never|ever|we|you|i|do|don't|not|should|must|to"
    r"|make|sure|only|please|want|prefer|decided|the|a|an|on|with"
    r"|when|whenever|before|after|again|here|keep|be|anymore)\b"
)
_NEW_SUBJECT = re.compile(
    r"(?:now|also|next|then|ok|okay|and|but|anyway|thanks|please"
    r"|let'?s|here|there|see|you|your|go|continue|redo|revert|undo"
    r"|i(?! (?:lost|had|got))|we (?:need|should|want|can ))\b"
)
_GENERAL_LEAD = re.compile(
    rf"\b(?:is|are) |^{signals.HABIT} {signals.CLASS}|^{signals.CLASS} (?:go|live|use) "
)
_SPECIFIC = re.compile(r"`|\w[/_.]\w|\w/|--\w|\d|[a-z][A-Z]|\b(?:not|instead|rather than)\b")


@dataclass(frozen=True, slots=True)
class StatedRule:
    text: str  # as it should read in a brief
    quote: str  # an exact part of what was typed
    kind: signals.Kind
    quality: float


@dataclass(frozen=True, slots=True)
class _Statement:
    """The part of a sentence that states a rule."""

    start: int
    end: int
    kind: signals.Kind
    needs_subject: bool = False  # says "it" or "them" of something named in the sentence before


def stated_rules(text: str) -> list[StatedRule]:
    """The standing rules, decisions and preferences in one of the person's own turns."""
    sentences = own_sentences(text)
    statements = _statements(sentences)
    rules: dict[str, StatedRule] = {}
    for index, statement in enumerate(statements):
        if statement is None:
            continue
        sentence = sentences[index]
        before, after = (
            sentences[near] if _is_free_neighbour(text, sentences, statements, index, near) else None
            for near in (index - 1, index + 1)
        )
        if rule := _rule(text, sentence, statement, before, after):
            rules.setdefault(rule.text.lower(), rule)
    return list(rules.values())


def _statements(sentences: list[Sentence]) -> list[_Statement | None]:
    statements, inherited, describing_feature = [], "", False
    for sentence, following in zip(sentences, [*(later.plain for later in sentences[1:]), ""], strict=False):
        noted = signals.TO_WRITE_DOWN.search(sentence.plain)
        start, frame = (noted.end(), "future") if noted else _skip_opening(sentence.plain, 0)
        if start == len(sentence.plain):
            # "From now on:" covers the lines below it.
            inherited = frame if sentence.plain.endswith(":") else ""
        describing_feature = describing_feature or kinds.asks_for_feature(sentence.plain[start:])
        is_framed = frame or inherited or _FUTURE_LATER.search(sentence.plain)
        is_spec = describing_feature and not is_framed and not kinds.is_about_working(sentence.plain)
        statement = _statement(sentence.plain, start, frame or inherited)
        if not statement and _is_explanation(following) and not _QUESTION.search(sentence.plain + following):
            is_reasoned = is_reasoned_by(sentence.plain[start:], following) and not is_for_one_occasion(
                following
            )
            statement = _checked(sentence.plain, start, start, "decision") if is_reasoned else None
        statements.append(
            None
            if is_spec and statement and statement.kind == "rule" and sentence.plain.isascii()
            else statement
        )
    return statements


def _skip_opening(plain: str, position: int) -> tuple[int, str]:
    """Where the words after the chatter start, and what the chatter said of them."""
    frame = ""
    while opening := _OPENING.match(plain, position) or _POLITE.match(plain, position):
        position = opening.end()
        frame = frame if frame == "future" else opening.lastgroup or frame
    if frame == "told" and plain.startswith("to ", position):
        position += len("to ")
    return position, frame


def _statement(plain: str, start: int, frame: str) -> _Statement | None:
    cut = _REQUEST_AFTER.search(plain, start) or _TAG.search(plain)
    is_rhetorical = _POLITE.search(plain) or (
        frame and re.match(r"how many times|didn'?t|(?:can|could) you", plain)
    )
    plain = plain[: cut.start()] if cut else plain.rstrip("?") if is_rhetorical else plain
    if _QUESTION.search(plain[start:]) or plain.endswith(":"):
        return None
    if (address := _ADDRESS.match(plain, start)) and not signals.is_command(f"{address[1]} it"):
        return None
    if kind := languages.foreign_kind_of(plain[start:]):
        return _Statement(start, len(plain), kind)
    kept = start
    for position in [start, *(found.end() for found in _CLAUSE_BREAK.finditer(plain, start))]:
        own, own_frame = _skip_opening(plain, position)
        clause = plain[own:]
        own_frame = own_frame or (frame if position == start else "")
        if (
            not own_frame
            and _FUTURE_LATER.search(_CLAUSE_BREAK.split(clause)[0])
            and signals.is_command(clause)
        ):
            own_frame = "future" if "future" not in clause or clause.startswith(("do", "use ")) else ""
        if kind := kinds.kind_of(
            re.sub(r"^not to ", "do not ", signals.SWEARING.sub("", clause).replace("**", "")), own_frame
        ):
            if _WRITE_THIS.search(plain[:position].rstrip(", ")):
                return None
            lead = plain[kept:position]
            is_reason = plain.startswith("so ", position) and _is_explanation(lead)
            is_whole = kinds.leads_in(lead) or is_reason
            if position != start and not is_whole and _lacks_verb(clause):
                # "X, never Y" says nothing without its X, and lasts only if X does.
                if not _GENERAL_LEAD.search(lead):
                    return None
                is_whole = True
            begin = kept if is_whole else own
            if "future" not in (frame, own_frame) and is_for_one_occasion(plain[begin:]):
                return None
            return _checked(plain, begin, own, kind)
        if not kinds.leads_in(plain[kept:]):
            kept = own
    return None


def _lacks_verb(clause: str) -> bool:
    rest = re.match(r"(?:always|never) (?:ever )?(.*)", clause)
    return rest is not None and not (
        signals.is_command(rest[1]) or re.match(r"\S+ (?:the|an?|any|your|our|it|them)\b", rest[1])
    )


def _checked(plain: str, start: int, own: int, kind: signals.Kind) -> _Statement | None:
    """The statement, unless it is for the moment or cannot be understood alone."""
    wording = signals.REASON.split(plain[own:], maxsplit=1)[0]
    if signals.TEMPORARY.search(plain[:own] + wording):
        return None
    main = _CLAUSE_BREAK.split(wording)[0].rstrip(".! ")
    if _DANGLING.search(main):
        return None
    if _DANGLING.search(plain[start:own]):
        if not plain.startswith(("don", "do not", "stop"), start):
            return None
        start = own
    pronoun = _PRONOUN.search(main)
    named_before = _SMALL_WORDS.sub("", plain[start : own + pronoun.start()]).split() if pronoun else []
    # One word is the verb; a second is needed for "it" to point at.
    needs_subject = pronoun is not None and len(named_before) < 2 and "it when you" not in main
    if len(_SMALL_WORDS.sub("", plain[start:]).split()) < 2 and not re.search(
        rf"`|amend|push|rebase|{signals.TOOL}", main
    ):
        return None
    return _Statement(start, len(plain), kind, needs_subject)


def _is_free_neighbour(
    text: str, sentences: list[Sentence], statements: list[_Statement | None], index: int, near: int
) -> bool:
    if not 0 <= near < len(sentences) or statements[near] or _QUESTION.search(sentences[near].plain):
        return False
    gap = text[sentences[min(index, near)].end : sentences[max(index, near)].start]
    return gap.count("\n") < 2 and not gap.strip()


def _is_explanation(plain: str) -> bool:
    is_passing = signals.TEMPORARY.search(plain) or re.search(r"\b(?:still|again|now)\b", plain)
    return len(plain.split()) >= 3 and not (
        is_passing or _NEW_SUBJECT.match(plain) or signals.is_command(plain)
    )


def _continues(rule: str, following: str) -> bool:
    """Whether the next sentence gives the rule's reason, or what to do instead."""
    if re.match(
        r"(?:because|otherwise|since|(?:the )?reason|that's because|that way|last time)\b", following
    ):
        return True
    if languages.REASON.search(following):
        return True
    if re.match(r"use |.*\binstead\W*$", following) and re.search(
        r"\b(?:never|don'?t|not|stop|avoid)\b", rule
    ):
        return not _DANGLING.search(following)
    if not _is_explanation(following) or following.endswith(":"):
        return False
    shared = set(re.findall(r"[a-z]{4,}", _SMALL_WORDS.sub("", rule))).intersection(
        re.findall(r"[a-z]{4,}", following)
    )
    return bool(
        signals.CONSEQUENCE.search(following)
        or re.match(r"(?:it|they)\b", following)
        or shared - {"this", "that"}
    )


def _rule(
    text: str, sentence: Sentence, statement: _Statement, before: Sentence | None, after: Sentence | None
) -> StatedRule | None:
    plain = sentence.plain[statement.start : statement.end]
    parts = [_tidy(text[sentence.start + statement.start : sentence.start + statement.end])]
    start, end = sentence.start, sentence.end
    if before and (cause := _cause(before, sentence, statement)) is not None:
        parts.insert(0, _tidy(text[cause : before.end]))
        start = before.start
    elif statement.needs_subject:
        return None
    if after and statement.end == len(sentence.plain) and _continues(plain, after.plain):
        addition = _tidy(text[after.start : after.end])
        if len(" ".join([*parts, addition])) <= MAX_TEXT:
            parts.append(addition)
            end = after.end
    wording = " ".join(parts).replace("。 ", "。")
    if not 6 <= len(wording) <= MAX_TEXT:
        return None
    has_reason = len(parts) > 1 or any(
        signal.search(plain) for signal in (signals.REASON, signals.CONSEQUENCE, languages.REASON)
    )
    tenths = (
        3 + 2 * has_reason + bool(_SPECIFIC.search(wording)) + (len(wording.encode(errors="replace")) >= 25)
    )
    return StatedRule(wording, text[start:end], statement.kind, tenths / 10)


def _cause(before: Sentence, sentence: Sentence, statement: _Statement) -> int | None:
    """Where the sentence before starts to explain the rule, if it does."""
    skipped, _ = _skip_opening(before.plain, 0)
    plain = before.plain[skipped:]
    if not _is_explanation(plain) or _DANGLING.search(plain) or plain.startswith("that"):
        return None
    if before.end - before.start + statement.end - statement.start > MAX_TEXT - 3:
        return None
    follows = not statement.needs_subject and sentence.plain.startswith(("so ", "so,", "that's why"))
    return before.start + skipped if follows or signals.CONSEQUENCE.search(plain) else None


def _tidy(words: str) -> str:
    words = " ".join(
        signals.SWEARING.sub("", words)
        .replace("**", "" if words.count("**") == 1 and "/" not in words else "**")
        .split()
    )
    words = re.sub(r"(?i)^not to ", "do not ", words)
    words = re.sub(
        r"(?<![\w`/])(?:ALWAYS|NEVER|EVER|DON'T|DO NOT|NOT|ONLY)(?![\w`/]| NULL)",
        lambda loud: loud[0].lower(),
        words,
    )
    words = re.sub(r"[!！,;\s]+$", "", words)
    first = words.partition(" ")[0]
    # A name such as `pnpm` or `src/` keeps its case.
    if re.fullmatch(r"[^\W\d_]+(?:'\w+)?,?", first) and first.islower() and not re.match(signals.TOOL, first):
        words = words[0].upper() + words[1:]
    if words.endswith((".", "。")):
        return words
    return words + ("。" if re.search(r"[\u3040-\u9fff]", words) else ".")
