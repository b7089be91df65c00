"""What the buttons do to one memory or to many, and the notice, which is read from the state afterwards."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dreamhooks._actions import editing
from dreamhooks._actions.submit import Submitted
from dreamhooks._core.memory import Memory, digest, text_key
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._guards.editing import switch_guards
from dreamhooks._guards.guard import approved_guard, guard_of
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._reports.delivery_reasons import in_brief
from dreamhooks._store.profile import is_global
from dreamhooks._store.schema import open_store
from dreamhooks._team.paths import MEMORIES
from dreamhooks._ui.catalogue import Catalogue
from dreamhooks._ui.page import project, tell, tell_of


class Action(NamedTuple):
    run: Callable[..., Submitted]  # takes the project, the memories and `by_user`
    suits: Callable[[Memory, Freshness], bool]
    done: str  # around the number of memories
    otherwise: str  # true of each memory that it does not suit


def _is_own(memory: Memory) -> bool:
    return memory.status == "active" and memory.author != "repository"


def _can_share(memory: Memory) -> bool:
    is_private = not (is_global(memory) or memory.home.startswith(MEMORIES))
    return _is_own(memory) and is_private and memory.kind not in ("note", "primer")


def _is_paused(memory: Memory) -> bool | None:
    guard = approved_guard(memory)
    return guard.paused if guard else None


def _switch(action: str, project: Project, rules: Sequence[Memory], *, by_user: bool) -> Submitted:
    return switch_guards(project, action, rules, by_user=by_user)


ACTIONS = {
    "forget": Action(editing.forget, lambda m, _: m.status != "forgotten", "Forgot {}.", "forgotten already"),
    "restore": Action(editing.restore, lambda m, _: m.status != "active", "Restored {}.", "active already"),
    "pin": Action(
        partial(editing.pin, pinned=True),
        lambda m, _: _is_own(m) and not m.pinned,
        "Pinned {}.",
        "pinned already, retired or the repository's",
    ),
    "unpin": Action(partial(editing.pin, pinned=False), lambda m, _: m.pinned, "Unpinned {}.", "not pinned"),
    "confirm": Action(
        editing.confirm,
        lambda m, freshness: _is_own(m) and bool(freshness.problem(m.anchors, m.text)),
        "Kept {} as true.",
        "not stale, retired or the repository's",
    ),
    "share": Action(
        editing.share,
        lambda m, _: _can_share(m),
        "Shared {}, with no quotes. Review and commit what is new in .agent/.",
        "shared already, or not one that .agent/ takes",
    ),
    "pause": Action(
        partial(_switch, "pause"),
        lambda m, _: _is_paused(m) is False,
        "Paused the guard of {}.",
        "without a guard that is on",
    ),
    "resume": Action(
        partial(_switch, "resume"),
        lambda m, _: _is_paused(m) is True,
        "Resumed the guard of {}.",
        "without a paused guard",
    ),
    "remove": Action(
        partial(_switch, "remove"),
        lambda m, _: _is_paused(m) is not None,
        "Removed the guard of {}. The wording stays.",
        "without a guard",
    ),
}


def revision(memory: Memory) -> str:
    """A hash of what a page can edit. New evidence does not make a page stale."""
    return digest(memory.text, memory.status, memory.condition, memory.pinned, guard_of(memory))


def offered(memories: Sequence[Memory]) -> dict[str, list[str]]:
    """The actions that suit each memory, by its id."""
    freshness = Freshness(project())
    return {m.id: [name for name, each in ACTIONS.items() if each.suits(m, freshness)] for m in memories}


def suiting(name: str, memories: Sequence[Memory]) -> list[Memory]:
    freshness = Freshness(project())
    return [memory for memory in memories if ACTIONS[name].suits(memory, freshness)]


def act(name: str, memories: Sequence[Memory]) -> None:
    """Does it as one run to those that it suits, and leaves the notice."""
    action, chosen = ACTIONS[name], suiting(name, memories)
    left = len(memories) - len(chosen)
    if not chosen:
        tell(f"There was nothing to do: {'it is' if left == 1 else 'each is'} {action.otherwise}.")
        return
    submitted = action.run(project(), chosen, by_user=True)
    sentences = [action.done.format(counted(len(chosen), "memory"))]
    if name in ("pin", "restore", "confirm"):
        sentences.append(standing(chosen))
    elif name == "resume":
        sentences.append(why_off(project()))
    elif name == "forget" and any(m.author == "repository" or m.home.startswith(MEMORIES) for m in chosen):
        sentences.append("What is in .agent/ stays there for the others.")
    if everywhere := sum(map(is_global, chosen)):
        sentences.append(f"For {counted(everywhere, 'global memory')}, this applies in every repository.")
    if left:
        sentences.append(f"{left:,} stayed the same, being {action.otherwise}.")
    tell_of(submitted, " ".join(filter(None, sentences)))


def standing(memories: Sequence[Memory]) -> str:
    """A sentence on whether the next brief has them."""
    if reason := why_off(project()):
        return reason
    settings, current = load_settings(project()), as_now(memories)
    if len(current) == 1:
        stale = Freshness(project()).problem(current[0].anchors, current[0].text)
        is_in, why = in_brief(project(), settings, current[0], stale)
        return f"{'In the brief' if is_in else 'It is not in the brief:'} {why.partition('; `')[0]}."
    shown = Brief(project(), settings["brief.max_bytes"]).fill(load_draft(project(), settings)).shown
    return f"The brief has {sum(memory.id in shown for memory in current):,} of them."


def as_now(memories: Sequence[Memory]) -> list[Memory]:
    """Those memories as they are stored now. A restored marker gives way to the shared memory that it hid."""
    with open_store(project()) as db:
        catalogue = Catalogue(db, project())
        known = {card.id for card in catalogue.cards}
        lost = {text_key(memory.text) for memory in memories if memory.id not in known}
        heirs = [card.id for card in catalogue.cards if lost and text_key(card.text) in lost]
        return catalogue.load([*(memory.id for memory in memories), *heirs])
