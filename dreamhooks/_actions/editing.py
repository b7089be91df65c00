"""What a person, or an agent on their behalf, does to memories directly. Each action is a run that can be undone."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dreamhooks._actions.actor import Actor, OnlyTheUser
from dreamhooks._actions.submit import Outcome, Submitted, open_door, submit
from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import (
    EDITED,
    FORGOTTEN_MARKER,
    MAX_TEXT_CHARS,
    Evidence,
    Kind,
    Memory,
    memory_id,
)
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._freshness.disputes import open_disputes
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._store.memories import get_memory, unused_id
from dreamhooks._store.notices import post_notice
from dreamhooks._store.profile import as_global, is_global
from dreamhooks._store.proposals import decide_proposal
from dreamhooks._store.schema import open_store
from dreamhooks._team.paths import MEMORIES
from dreamhooks._team.rules_file import sharing_as_rule
from dreamhooks._team.sharing import (
    marker_of,
    overruling,
    own_copy,
    own_rewording,
    rewording,
    sharing,
    withholding,
)
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

_AGENT_QUALITY, _FACT_QUALITY, _RULE_QUALITY = 0.6, 0.9, 1.0


def storable(text: str) -> str:
    text = text.encode("utf-8", "replace").decode().replace("\0", "").replace("\r\n", "\n").strip()
    if not text:
        raise UsageError("There is no text to store.", "Try `dreamhooks remember Prices are integer cents`.")
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(
            f"That is {len(text):,} characters, and a memory holds {MAX_TEXT_CHARS:,}.",
            "Split it into several.",
        )
    if not (text := redact(text).strip()):
        raise UsageError(
            "The text is all marked private, so nothing was saved.", "Leave the tags out to save it."
        )
    return text


def evidence_of_command(command: str, text: str, *, by_user: bool) -> Evidence:
    session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    return Evidence(command, 0, text[:MAX_QUOTE_CHARS], now(), "user" if by_user else "agent", session)


def actor_for(command: str, by_user: bool) -> Actor:
    return Actor("user" if by_user else "agent", command)


def remember(
    project: Project,
    text: str,
    *,
    by_user: bool,
    kind: Kind | None = None,
    paths: tuple[str, ...] = (),
    everywhere: bool = False,
) -> Submitted:
    text = storable(text)
    kind = kind or ("rule" if is_instruction(text) else "fact")
    anchors = AnchorFinder(project).find(text)
    said = evidence_of_command("remember", text, by_user=by_user)
    with open_store(project) as db:
        new_id = unused_id(db, text)
    new = Memory(
        new_id,
        text,
        kind,
        "user" if by_user else "agent",
        said.at,
        trust="approved" if by_user else "observed",
        quality=(_RULE_QUALITY if kind == "rule" else _FACT_QUALITY) if by_user else _AGENT_QUALITY,
        mapped=bool(anchors),
        anchors=anchors,
        evidence=(said,),
    )
    new = as_global(new) if everywhere else new.confined_to(paths)
    return submit(project, [Change("remembered", edits=(Edit(None, new),))], actor_for("remember", by_user))


def reword(project: Project, memory: Memory, text: str, *, by_user: bool) -> Submitted:
    """The memory with its new words.

    A shared memory's own file is rewritten. The log is a record, so the new words become a private memory.
    """
    text = storable(text)
    anchors = () if is_global(memory) else AnchorFinder(project).find(text)
    said = Evidence(EDITED, 0, text[:MAX_QUOTE_CHARS], now())
    # A note's trigger was made from its condition, which stays.
    after = memory.with_same_meaning(text) if memory.kind == "note" else replace(memory, text=text)
    after = replace(after.with_evidence([said]), trust="approved", anchors=anchors, mapped=bool(anchors))
    with open_store(project) as db:
        if memory.author != "repository":
            change = own_rewording(project, memory, after)
        elif memory.home.startswith(MEMORIES) and not get_memory(db, memory.id):
            change = Change("edited", files=(rewording(project, memory, after),), subject=text)
        else:
            own = memory_id(memory.id, os.urandom(8))
            after = replace(after, id=own, author="user", status="active", home="", quality=_FACT_QUALITY)
            change = Change("edited", edits=(Edit(None, after), overruling(db, memory, "archived")))
    return submit(project, [change], actor_for("edit", by_user))


def share(
    project: Project, memories: Sequence[Memory], *, by_user: bool, as_rules: bool = False
) -> Submitted:
    change_for = sharing_as_rule if as_rules else sharing
    changes = [change_for(project, memory) for memory in {memory.id: memory for memory in memories}.values()]
    return submit(project, changes, actor_for("share", by_user))


def forget(project: Project, memories: Sequence[Memory], *, by_user: bool) -> Submitted:
    """Forgets those memories. The memory stays as a marker, so that it is not learned again."""
    with open_store(project) as db:
        edits = [
            overruling(db, memory, "forgotten")
            if memory.author == "repository"
            else revise(memory, status="forgotten")
            for memory in memories
        ]
    return submit(project, one_change_each("forgot", edits), actor_for("forget", by_user))


def restore(project: Project, memories: Sequence[Memory], *, by_user: bool) -> Submitted:
    """Makes those memories active again.

    It is then the user's, or the next clean-up would take it away again. A shared one only loses its marker.
    """
    if blank := next((memory for memory in memories if FORGOTTEN_MARKER.fullmatch(memory.text)), None):
        raise DreamhooksError(
            f"The words of {blank.id} were erased, or left out of an export.", "Use `dreamhooks remember`."
        )
    with open_store(project) as db:
        markers = [each for m in memories if m.author == "repository" for each in withholding(db, m)]
    edits = [Edit(marker, None) for marker in markers] + [
        revise(memory, status="active", replaced_by="", trust="approved")
        for memory in memories
        if memory.author != "repository"
    ]
    return submit(project, one_change_each("restored", edits), actor_for("restore", by_user))


def pin(project: Project, memories: Sequence[Memory], pinned: bool, *, by_user: bool) -> Submitted:
    for memory in memories:
        if memory.author == "repository":
            raise DreamhooksError(
                f"Memory {memory.id} is the repository's, and only your own can be pinned.",
                "`dreamhooks remember TEXT` makes it yours.",
            )
    edits = (revise(memory, pinned=pinned) for memory in memories)
    changes = one_change_each("pinned" if pinned else "unpinned", edits)
    return submit(project, changes, actor_for("pin", by_user))


def confirm(project: Project, memories: Sequence[Memory], *, by_user: bool) -> Submitted:
    """Keeps stale memories as true. They lose the anchors that fail, and the proposals that dispute them."""
    freshness, texts = Freshness(project, heeds_disputes=False), {memory.text for memory in memories}
    disputes = [number for number, text, *_ in open_disputes(project) or () if text in texts]
    with open_door(project, actor_for("still true", by_user)) as door:
        for memory in memories:
            holding = tuple(each for each in memory.anchors if not freshness.problem([each], memory.text))
            edit = revise(memory, anchors=holding, mapped=True, trust="approved")
            door.submit(Change("confirmed", edits=(edit,)))
        for number in disputes:
            decide_proposal(door.db, number, "rejected", door.run())
    return door.submitted


def one_change_each(verb: str, edits: Iterable[Edit]) -> list[Change]:
    return [Change(verb, edits=(edit,)) for edit in {edit.memory.id: edit for edit in edits}.values()]


def report_wrong(project: Project, memory: Memory, reason: str) -> Outcome:
    """Withholds the memory or proposes that, and returns which.

    Either way the run's log has the reason, and the next session start tells the user.
    """
    with open_store(project) as db:
        memory = own_copy(db, memory)
        is_shared = memory.author == "repository"
        if not (is_shared or get_memory(db, memory.id)):
            raise OnlyTheUser(f"Memory {memory.id} is theirs for every project, so tell them what is wrong.")
        current = (marker_of(db, memory) if is_shared else None) or memory
        edit = overruling(db, memory, "archived") if is_shared else revise(memory, status="archived")
    if current.status != "active":
        successor = f"Its successor is {current.replaced_by}." if current.replaced_by else ""
        raise DreamhooksError(f"Memory {memory.id} is {current.status} already.", successor)
    reason = f"an agent reported it as wrong: {reason}"
    change = Change("withheld", reason=reason, edits=(edit,), needs_approval=memory.is_protected)
    submitted = submit(project, [change], Actor("agent", "report_wrong"))
    (outcome,) = submitted.outcomes
    outlooks = {
        "applied": f"It is withheld; `dreamhooks undo {submitted.run}` brings it back.",
        "proposed": "It stays until you decide: `dreamhooks review`.",
    }
    if outlook := outlooks.get(outcome.action):
        post_notice(project, "reported", f"An agent reported memory {memory.id} as wrong. {outlook}")
    return outcome
