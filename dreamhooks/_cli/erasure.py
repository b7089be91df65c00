"""The part of `forget` that erases a session or an entry, and says what went."""

from collections.abc import Iterator

from dreamhooks._cli.invocation import SLASH, current_project, current_session, is_person, require_person
from dreamhooks._cli.output import say, show, show_json
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory
from dreamhooks._core.plurals import counted
from dreamhooks._erasure.forgetting import Erased, forget_target
from dreamhooks._erasure.targets import find_target, session_target
from dreamhooks._recall.brief.draft import refresh_brief
from dreamhooks._store.memories import memories_from
from dreamhooks._store.schema import open_store
from dreamhooks._store.traces import Target


def find_targets(typed: list[str]) -> tuple[list[Target], list[str]]:
    """The sessions and entries, and the other ids. An agent may erase its own session, and nothing else."""
    project = current_project()
    with open_store(project) as db:
        if " ".join(typed).lower().rstrip(".").split() == ["this", "session"]:
            session = _this_session()
            if any(memory.is_protected for memory in memories_from(db, session)):
                require_person("forget", *typed)
            return [session_target(session)], []
        found = {each: find_target(db, project, each) for each in typed}
    targets = list(dict.fromkeys(filter(None, found.values())))
    if targets:
        require_person("forget", *typed)
    return targets, [each for each, target in found.items() if not target]


def erase(targets: list[Target]) -> list[Erased]:
    erasures = [forget_target(current_project(), target) for target in targets]
    names = {target.name for target in targets}
    for erased in erasures:
        erased.relatives = [session for session in erased.relatives if session not in names]
    refresh_brief(current_project())
    return erasures


def show_erased(erased: Erased) -> None:
    target, stores = erased.target, erased.stores
    show(f"Erased {target.label} from the record, for good.")
    if target.kind == "session":
        unread = "" if stores else "No dream had read it. "
        show(f"{unread}Nothing that it goes on to say is read. Claude Code keeps its own transcript.")
    for line in _memory_lines(erased):
        show(line)
    if erased.profile_entries:
        show(f"It is taken out of {counted(erased.profile_entries, 'entry')} of your profile.")
    if proposals := sum(store.proposals for store in stores):
        show(f"Withdrew {counted(proposals, 'proposal')}.")
    if batched := sum(store.batched for store in stores):
        show(f"Gave up {counted(batched, 'batched request')}; those of other sessions will be sent again.")
    if stores:
        show("Older backups and any damaged stores were deleted.")
    for session in erased.relatives:
        say(
            f"Session {session} holds some of the same words. `dreamhooks forget {session[:8]}` erases it too."
        )
    for path in sorted(erased.files):
        show(f"{path} still holds some of the words. Edit or delete it, then repeat this command.")
    for problem in erased.problems:
        say(f"Not erased everywhere: {problem}")


def show_erased_json(erasures: list[Erased], forgotten: list[Memory]) -> None:
    stores = [store for erased in erasures for store in erased.stores]
    gone = (*forgotten, *(memory for store in stores for memory in store.erased))
    show_json(
        {
            "ids": list(dict.fromkeys(memory.id for memory in gone)),
            "erased": [erased.target.name for erased in erasures],
            "reworded": [memory.id for store in stores for memory in store.reworded],
            "unquoted": [memory.id for store in stores for memory in store.unquoted],
            "kept": [memory.id for store in stores for memory in store.kept],
            "relatives": [session for erased in erasures for session in erased.relatives],
            "files": sorted({path for erased in erasures for path in erased.files}),
            "problems": [problem for erased in erasures for problem in erased.problems],
        }
    )


def _memory_lines(erased: Erased) -> Iterator[str]:
    # Inside a session the words would enter its transcript, and be read from there.
    is_terminal = is_person() and SLASH.get() is None
    for store in erased.stores:
        for memory in store.erased:
            yield f"Erased memory {memory.id}" + (f": {memory.text}" if is_terminal else ".")
        for memory in store.reworded:
            yield f"Memory {memory.id} has other sources, and now uses their words: {memory.text}"
        for memory in store.unquoted:
            yield f"Memory {memory.id} has other sources, and lost only its quotes from there."
        for memory in store.kept:
            yield f"Memory {memory.id} stays, because it was written or imported and not mined from there."


def _this_session() -> str:
    if session := current_session():
        return session
    raise UsageError(
        "This is not a Claude Code session.", "Type `/dream forget this session` there, or name its id here."
    )
