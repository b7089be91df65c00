"""Marks in a store's header which redaction rules its text has been through. A backup carries the mark along."""

from dreamhooks._core.secrets.rules_version import RULES_VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection


def is_redacted(db: "Connection") -> bool:
    return bool(db.execute("PRAGMA application_id").fetchone()[0] >= RULES_VERSION)


def has_mark(header: bytes) -> bool:
    """Whether a file that SQLite cannot open is marked as redacted."""
    return header.startswith(b"SQLite format 3") and int.from_bytes(header[68:72]) == RULES_VERSION


def mark_redacted(db: "Connection") -> None:
    db.execute(f"PRAGMA application_id = {RULES_VERSION}")


def redact_what_is_read(db: "Connection") -> None:
    """Redacts text as it is read, for a reader that cannot wait until an older version's store is redacted again."""
    if not is_redacted(db):
        from dreamhooks._store.stored_text import redacted_on_reading

        db.text_factory = redacted_on_reading
