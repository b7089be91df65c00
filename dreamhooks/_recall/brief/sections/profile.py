"""The user's profile, the same in every project."""

from collections.abc import Iterator

from dreamhooks._core.errors import StoreError
from dreamhooks._recall.brief.section import Drafting, Entry, Section
from dreamhooks._store.profile_stamp import stamp_path
from dreamhooks._text.prompting import fence, one_line

# Half of what the default brief gives to all background sections.
_MOST_BYTES = 1_000
_TRAITS_WHEN_SHORT = 2
_RETRY_SECONDS = 60


def _entries(drafting: Drafting) -> Iterator[Entry]:
    if not drafting.watched[drafting.watch(stamp_path())]:
        return
    from dreamhooks._store.profile import profile_entries
    from dreamhooks._store.user import open_user_store

    try:
        with open_user_store() as user:
            traits = profile_entries(user, "active")
    except StoreError:
        drafting.expire(drafting.now + _RETRY_SECONDS)
        return  # the project's own memories must still arrive; the next dream names the fault
    lines: list[str] = []
    for line in (one_line(f"- {trait.text}") for trait in traits):
        if len("\n".join([*lines, line]).encode()) <= _MOST_BYTES:
            lines.append(line)
    if lines:
        block, shorter = (
            fence("user-profile", "\n".join(part)) for part in (lines, lines[:_TRAITS_WHEN_SHORT])
        )
        yield Entry(block, shorter=shorter)


SECTION = Section(
    "profile", 40, "How this user tends to work (habits, not permissions)", _entries, is_background=True
)
