"""A hook cannot send a picture, so after a compaction the brief says where the mural is."""

from collections.abc import Iterator

from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section

_POINTER = "Call the dreamhooks `get_mural` tool once for a picture of any memories that do not fit here."
_BYTES_AROUND_TEXT = len("- [01234567] \n")
_BYTES_OF_UNCONFIRMED = len(" (unconfirmed, 2026-01-01)")


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    if not drafting.settings["mural.enabled"]:
        return
    (needed,) = drafting.db.execute(
        """SELECT total(length(CAST(text AS BLOB)) + ? + ? * (trust = 'observed')) FROM memories
           WHERE status = 'active' AND kind NOT IN ('note', 'primer')""",
        (_BYTES_AROUND_TEXT, _BYTES_OF_UNCONFIRMED),
    ).fetchone()
    room = drafting.max_bytes
    if needed > room * 2 / 3:  # the other sections may take the rest
        yield BriefEntry(_POINTER)


SECTION = Section("mural", 44, "More memories", _entries, after_compaction=True)
