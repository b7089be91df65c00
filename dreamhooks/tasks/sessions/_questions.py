"""Finds the user's "how does this work" questions in the stored turns, and gathers those that look alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dreamhooks.core._clock import local_date
from dreamhooks.core._memory import Evidence, digest
from dreamhooks.core._terms import is_lone_character, key_terms
from dreamhooks.store._database import Database

MOST_TURNS = 5_000
MOST_QUESTIONS = 2_000
_LONGEST_TURN = 4_000
_LONGEST_QUESTION = 300
# Crude, but it needs no grammar of any language, and likeness only nominates.
_STEM_CHARS = 4

_SENTENCE = re.compile(r"(?:[^.?!\n。？！]|[.?!](?=[\w/]))+[.?!。？！]?")
_ASKS = re.compile(
    r"(?:^|[,:;] |\b(?:and|but|so|also|again|ok|okay|hey) )\W*(?:"
    r"how(?: exactly)? (?:does|do|is|are|did)\b|how['’]s\b|where(?: exactly)? (?:does|do|is|are)\b|where['’]s\b"
    r"|what (?:happens|does|decides|determines|triggers|controls)\b|why (?:does|do|is|are)\b"
    r"|what(?:['’]s| is| are) the (?:difference|purpose|flow|role|logic|process|lifecycle)"
    r"|wie (?:funktionier|wird|werden)|wo (?:wird|werden)|comment (?:fonctionne|marche|est)"
    r"|c[oó]mo (?:funciona|se )|как (?:работа|устроен))"
    r"|\b(?:explain|remind me|tell me|show me|understand)(?: to me| me| again)* (?:how|where|why)\b"
    r"|\bwalk me through\b|^(?:please |(?:can|could) you )*explain\b"
    r"|是(?:怎[么麼]|如何)|(?:怎[么麼]|如何).{0,6}(?:工作|[运運][作行]|[实實][现現])|原理|仕組み|どうやって|どのように|어떻게",
    re.IGNORECASE,
)
_FILLER = frozenset(
    """work works working explain remind tell show understand walk through again exactly actually please happens
    get gets code project repo codebase currently now ok okay hey still really used use handled done
    thing things other know
    wie funktioniert wird werden wo der die das comment fonctionne marche est le la les cómo como funciona se el
    как работает 怎么 怎麼 如何 工作 运作 運作 仕組 組み 어떻 떻게""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ed|es|e|s)$")


@dataclass(frozen=True)
class Question:
    evidence: Evidence
    turn: str  # all that the user wrote there
    terms: frozenset[str]

    @property
    def key(self) -> str:
        return digest(self.evidence.source, self.evidence.position, self.evidence.quote)


def find_questions(db: Database) -> list[Question]:
    """The latest ones, oldest first."""
    rows = db.execute(
        """SELECT session, line, text, at, lineage FROM turns JOIN sessions ON sessions.id = session
           WHERE speaker = 'user' AND length(text) <= ? ORDER BY at DESC, turns.id DESC LIMIT ?""",
        (_LONGEST_TURN, MOST_TURNS),
    )
    found: list[Question] = []
    for session, line, text, at, lineage in rows:
        for sentence in _asking_sentences(text):
            if terms := subject_terms(sentence):
                found.append(Question(Evidence(session, line, sentence, at, "user", lineage), text, terms))
        if len(found) >= MOST_QUESTIONS:
            break
    return found[::-1]


def subject_terms(text: str) -> frozenset[str]:
    """What a question is about, as the starts of its words."""
    terms = (term for term in key_terms(text) if term not in _FILLER and not is_lone_character(term))
    return frozenset(_ENDING.sub("", term)[:_STEM_CHARS] for term in terms)


def look_alike(terms: frozenset[str], others: frozenset[str]) -> bool:
    return _is_enough(len(terms & others), len(terms), len(others))


def gather(questions: Iterable[Question]) -> list[list[Question]]:
    """Each question joins the group whose first is most like it, so a new one leaves the other groups as they were."""
    groups: list[list[Question]] = []
    having: defaultdict[str, list[int]] = defaultdict(list)
    for question in questions:
        shared = Counter(number for term in question.terms for number in having[term])
        alike = [
            (-count, number)
            for number, count in shared.items()
            if _is_enough(count, len(question.terms), len(groups[number][0].terms))
        ]
        if alike:
            groups[min(alike)[1]].append(question)
            continue
        for term in question.terms:
            having[term].append(len(groups))
        groups.append([question])
    return groups


def recurs(questions: list[Question]) -> bool:
    """Whether two of them come from different days and from sessions that are not forks of each other."""
    days = {local_date(question.evidence.at) for question in questions}
    return len(days) > 1 and len({question.evidence.lineage for question in questions}) > 1


def _is_enough(shared: int, one: int, other: int) -> bool:
    return shared > 0 and 2 * shared >= min(one, other) and 4 * shared >= max(one, other)


def _asking_sentences(text: str) -> Iterator[str]:
    for match in _SENTENCE.finditer(re.sub(r"(?s)```.*?(?:```|\Z)|(?m:^>[^\n]*)", "\n", text)):
        sentence = match[0].strip()
        if len(sentence) <= _LONGEST_QUESTION and _ASKS.search(sentence):
            yield sentence
