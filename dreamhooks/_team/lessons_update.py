"""Brings the generated blocks of LESSONS.md up to date around everything that a person wrote."""

import re
from collections.abc import Callable
from typing import NamedTuple

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._team.lessons_format import Lesson, split_lessons
from dreamhooks._team.paths import LESSONS
from dreamhooks._text.merge_conflicts import conflict_sides

IsGenerated = Callable[[Lesson], bool]
Pieces = list[Lesson | str]

_GENERATED_HEAD_LINE = re.compile(r"(?:last_updated|prompt_version|cluster_key):|---\s*$")
_NEW_HEAD = '---\nlast_updated: ""\nprompt_version: "deterministic-only"\ncluster_key: ""\n---\n'


class Update(NamedTuple):
    text: str  # empty when nothing is left
    promoted: list[Lesson]
    retired: list[Lesson]


def without_conflict(text: str, is_generated: IsGenerated) -> str:
    """The side that has every line that people wrote. The generated ones can be made again."""
    sides = conflict_sides(text)
    if not sides:
        return text
    ours, theirs = (_written_lines(side, is_generated) for side in sides)
    if not (ours >= theirs or theirs >= ours):
        raise DreamhooksError(
            f"{LESSONS} has a merge conflict in lines that people wrote, so it was left alone.",
            "Resolve it, then run `dreamhooks run promote-lessons`.",
        )
    return sides[0] if ours >= theirs else sides[1]


def updated(text: str, wanted: list[Lesson], is_generated: IsGenerated, now: float) -> Update:
    """The file with the wanted lessons.

    `wanted` is in order of strength. The text comes back untouched unless a lesson changes.
    """
    head, pieces = split_lessons(text)
    present = [piece for piece in pieces if isinstance(piece, Lesson)]
    edited = {lesson.cluster for lesson in present if not is_generated(lesson)}
    due = {lesson.cluster: lesson for lesson in wanted if lesson.cluster not in edited}
    generated = [lesson for lesson in present if is_generated(lesson)]
    if sorted(lesson[:3] for lesson in generated) == sorted(lesson[:3] for lesson in due.values()):
        return Update(text, [], [])
    promoted = [lesson for lesson in due.values() if all(lesson[:3] != old[:3] for old in generated)]
    retired = [lesson for lesson in generated if lesson.cluster not in due]
    kept: Pieces = []
    for piece in pieces:
        if isinstance(piece, str) or not is_generated(piece):
            kept.append(piece)
        elif piece.cluster in due:
            kept.append(due.pop(piece.cluster))
    kept = _arranged(kept, list(due.values()), [lesson.cluster for lesson in wanted])
    return Update(_rendered(head, kept, now), promoted, retired)


def _arranged(pieces: Pieces, added: list[Lesson], order: list[str]) -> Pieces:
    """The pieces with the lessons strongest first, unless that would part a block from a remark written between
    two of them.
    """
    places = [at for at, piece in enumerate(pieces) if isinstance(piece, Lesson)]
    if not places:
        return [*pieces, *added]
    first, end = places[0], places[-1] + 1
    if any(isinstance(piece, str) and piece.strip() for piece in pieces[first:end]):
        return [*pieces, *added]
    ranks = {cluster: rank for rank, cluster in enumerate(order)}
    lessons = [piece for piece in pieces if isinstance(piece, Lesson)] + added
    lessons.sort(key=lambda lesson: ranks.get(lesson.cluster, len(ranks)))
    return [*pieces[:first], *lessons, *pieces[end:]]


def _rendered(head: str, pieces: Pieces, now: float) -> str:
    sources = (piece if isinstance(piece, str) else piece.source for piece in pieces)
    body = "".join(source if source.endswith("\n") else f"{source}\n" for source in sources)
    if not body.strip() and not _written_head_lines(head):
        return ""
    first = next((piece.cluster for piece in pieces if isinstance(piece, Lesson)), "")
    stamps = {"last_updated": rfc3339(now), "cluster_key": first}
    head = re.sub(
        r"(?m)^(last_updated|cluster_key):.*",
        lambda field: f'{field[1]}: "{stamps[field[1]]}"',
        head or _NEW_HEAD,
    )
    return head.rstrip("\n") + "\n" + body


def _written_lines(text: str, is_generated: IsGenerated) -> set[str]:
    head, pieces = split_lessons(text)
    written = (p if isinstance(p, str) else "" if is_generated(p) else p.source for p in pieces)
    return _written_head_lines(head) | {
        line for piece in written for line in piece.split("\n") if line.strip()
    }


def _written_head_lines(head: str) -> set[str]:
    return {line for line in head.split("\n") if line.strip() and not _GENERATED_HEAD_LINE.match(line)}
