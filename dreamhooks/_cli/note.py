"""`note`: adding, listing and dismissing notes."""

import re
from itertools import takewhile
from typing import Annotated, Any

import typer

from dreamhooks._cli.free_text import FreeText
from dreamhooks._cli.invocation import current_project, is_person
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows
from dreamhooks._cli.submitted import conclude, shown_as_proposed
from dreamhooks._core.clock import now, rfc3339
from dreamhooks._core.errors import UsageError, spell
from dreamhooks._notes.notes import Note, list_notes, shown_because
from dreamhooks._store.memories import resolve_memory
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store, register_project

commands = typer.Typer()


class _NoteCommand(FreeText):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The arguments, with a condition's words kept together.

        In `note Ping Bob --when next week`, "week" belongs to the condition and not to the text.
        """
        at = args.index("--when") if "--when" in args else 0
        follows_text = any(not word.startswith("-") for word in args[:at]) and "--" not in args[:at]
        if follows_text and (words := list(takewhile(lambda word: word[:2] != "--", args[at + 1 :]))):
            args = [*args[: at + 1], " ".join(words), *args[at + 1 + len(words) :]]
        return super().parse_args(ctx, args)


@commands.command(cls=_NoteCommand)
def note(
    text: Annotated[list[str] | None, typer.Argument(help="Without it, the notes are listed.")] = None,
    when: Annotated[
        str | None, typer.Option(metavar="CONDITION", help='In quotes, such as "v2.0 is tagged".')
    ] = None,
    dismiss: Annotated[list[str] | None, typer.Option(metavar="ID", help="End this note.")] = None,
    as_json: AsJson = False,
) -> None:
    """Leave a note for later sessions, at once or when a condition holds."""
    words = " ".join(text or ())
    if when is None and (parts := re.fullmatch(r"(?s)(.*?)\s--when(?:[\s=](.*))?", words)):
        words, when = parts[1].strip("\"'“”"), parts[2] or ""  # typed after /dream without quotes
    if when is not None and not when.strip():
        raise UsageError("--when has no condition.", "Give one, or leave it out for an open item.")
    if typed := re.fullmatch(r"dismiss (\[?[0-9a-z]{1,8}\]?)", words) if when is None else None:
        words, dismiss = "", [typed[1]]
    if dismiss:
        _dismiss([*dismiss, *words.split()], as_json)
    elif when is None and words in ("", "list"):
        _list(as_json)
    else:
        _add(words, when or "", as_json)


def _add(text: str, condition: str, as_json: bool) -> None:
    from dreamhooks._notes.adding import add_note

    submitted = add_note(current_project(), text, condition, by_user=is_person())
    added = Note(submitted.sole_outcome().memory)
    conclude(submitted)
    if condition:  # hooks start the run that watches it only once the user's store exists
        with open_user_store(write=True) as user:
            register_project(user, current_project())
    if shown_as_proposed(submitted, as_json, **_json(added)):
        return
    if as_json:
        show_json(_json(added))
    else:
        show(f"Noted as {added.memory.id}: {added.memory.text}")
        say(added.understanding)


def _list(as_json: bool) -> None:
    with open_store(current_project()) as db:
        notes = list_notes(db)
    if as_json:
        show_json({"notes": list(map(_json, notes))})
    elif notes:
        show_rows(row for each in notes for row in _rows(each))
    else:
        say('There are no notes. Try `dreamhooks note Drop the shim --when "v2.0 is tagged"`.')


def _dismiss(ids: list[str], as_json: bool) -> None:
    from dreamhooks._actions.editing import forget

    with open_store(current_project()) as db:
        notes = [resolve_memory(db, each) for each in ids]
    if other := next((memory for memory in notes if memory.kind != "note"), None):
        raise UsageError(f"{other.id} is a {other.kind}, not a note.", "`dreamhooks forget` ends those.")
    submitted = forget(current_project(), notes, by_user=is_person())
    conclude(submitted)
    if shown_as_proposed(submitted, as_json, ids=[]):
        return
    if as_json:
        show_json({"ids": [memory.id for memory in notes]})
    else:
        show("\n".join(f"Dismissed {memory.id}: {memory.text}" for memory in notes))


def _state(note: Note) -> tuple[str, str]:
    if why := shown_because(current_project(), note, now()):
        return "ready", why
    return ("waiting", spell(note.understanding)) if note.memory.condition else ("open", "")


def _rows(note: Note) -> list[tuple[str, str, str]]:
    state, detail = _state(note)
    return [(note.memory.id, state, note.memory.text), *([("", "", detail)] if detail else [])]


def _json(note: Note) -> dict[str, object]:
    memory, (state, detail) = note.memory, _state(note)
    return {
        "id": memory.id,
        "text": memory.text,
        "state": state,
        "condition": memory.condition or None,
        "detail": detail or None,
        "trust": memory.trust,
        "created_at": rfc3339(memory.created_at),
    }
