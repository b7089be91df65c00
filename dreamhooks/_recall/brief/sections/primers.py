"""The primers' questions. An answer is long, so the agent opens it when it needs it."""

from collections.abc import Iterator

from dreamhooks._core.primer import MAX_QUESTION_CHARS, split_primer
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._store.memories import select_memories
from dreamhooks._text.prompting import one_line, shorten

_MOST_LISTED = 8
_MOST_READ = 200


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    primers = select_memories(
        drafting.db,
        "WHERE kind = 'primer' AND status = 'active' ORDER BY confirmed_at DESC, id LIMIT ?",
        (_MOST_READ,),
    )
    answered = [primer for primer in primers if split_primer(primer.text)[1]]
    for primer in sorted(answered, key=lambda primer: (not primer.pinned, -primer.witnesses))[:_MOST_LISTED]:
        question = shorten(split_primer(primer.text)[0], MAX_QUESTION_CHARS)
        yield BriefEntry(one_line(f"- [{primer.id}] {question}"), primer.id, primer.anchors)


SECTION = Section(
    "primers",
    50,
    "Questions answered from the code (`open_memory` gives the answer)",
    _entries,
    is_background=True,
)
