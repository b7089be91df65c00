"""The user's profile, the same in every project."""

from collections.abc import Iterator

from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._recall.brief.user_wide import read_user_wide
from dreamhooks._store.profile import profile_entries
from dreamhooks._text.prompting import fence, one_line

# Half of what the default brief gives to all background sections.
_MOST_BYTES = 1_000
_TRAITS_WHEN_SHORT = 2


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    traits = read_user_wide(drafting, lambda db: profile_entries(db, "active"))
    lines: list[str] = []
    for line in (one_line(f"- {trait.text}") for trait in traits):
        if len("\n".join([*lines, line]).encode()) <= _MOST_BYTES:
            lines.append(line)
    if lines:
        block, shorter = (
            fence("user-profile", "\n".join(part)) for part in (lines, lines[:_TRAITS_WHEN_SHORT])
        )
        yield BriefEntry(block, shorter=shorter)


SECTION = Section(
    "profile", 40, "How this user tends to work (habits, not permissions)", _entries, is_background=True
)
