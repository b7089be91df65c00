"""Why a memory was or was not delivered."""

from collections import Counter
from typing import TypedDict

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.memory import Memory
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._guards.guard import approved_guard
from dreamhooks._recall.brief.brief import Brief
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._recall.brief.idle_lessons import WHY_SUNK, sunk_ids
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.schema import open_store

_MOST_LISTED = 20
_INACTIVE = {
    "candidate": "it has not been compared with the other memories yet; `dreamhooks dream` does that",
    "merged": "it was merged into another memory, which is delivered instead",
    "replaced": "a later memory replaced it",
    "archived": "it was archived; `dreamhooks restore {id}` brings it back",
    "forgotten": "it was forgotten; `dreamhooks restore {id}` brings it back",
}


class Prospect(TypedDict):
    channel: str
    delivered: bool  # whether it is, when the channel's moment comes
    why: str  # its commands are written `dreamhooks …`


class Past(TypedDict):
    at: str
    session: str
    channel: str
    why: str


class Explanation(TypedDict):
    channels: list[Prospect]  # as things stand now; the brief comes first
    counts: dict[str, int]  # past deliveries, by channel
    latest: list[Past]  # newest first


def explain_delivery(project: Project, memory: Memory) -> Explanation:
    """When and why a memory is delivered, as plain data that JSON can hold."""
    past = [each for each in list_deliveries(project) if each.item == memory.id]
    return Explanation(
        channels=_prospects(project, memory),
        counts=dict(Counter(each.channel for each in past)),
        latest=[
            Past(at=rfc3339(each.at), session=each.session, channel=each.channel, why=each.why)
            for each in past[::-1][:_MOST_LISTED]
        ],
    )


def _prospects(project: Project, memory: Memory) -> list[Prospect]:
    if memory.status != "active":
        return [Prospect(channel="brief", delivered=False, why=_INACTIVE[memory.status].format(id=memory.id))]
    settings = load_settings(project)
    stale = Freshness(project).problem(memory.anchors, memory.text)
    found = {"brief": in_brief(project, settings, memory, stale)}
    if memory.kind not in ("note", "primer"):
        found |= _at_the_moment(settings, memory, stale)
    if guard := approved_guard(memory):
        found["guard"] = (False, "it is paused") if guard.paused else (True, f"it {guard.meaning}")
    return [Prospect(channel=name, delivered=does, why=why) for name, (does, why) in found.items()]


def in_brief(project: Project, settings: Settings, memory: Memory, stale: str) -> tuple[bool, str]:
    draft = load_draft(project, settings)
    brief = Brief(project, settings["brief.max_bytes"]).fill(draft)
    with open_store(project) as db:
        sunk = f"; it has sunk to the end, because {WHY_SUNK}" if memory.id in sunk_ids(db) else ""
    if memory.id in brief.shown:
        flag = f", marked as possibly outdated because {stale}" if stale else ""
        return True, f"it is number {brief.shown.index(memory.id) + 1} of {len(brief.shown)}{flag}{sunk}"
    if stale and memory.kind != "rule":
        return False, f"it is withheld because {stale}"
    if memory.paths:
        return False, f"only a session that starts in {', '.join(memory.paths)} has it there"
    if memory.kind == "note" and memory.condition:
        return False, f"it waits until {memory.condition}"
    is_drafted = any(entry[1] == memory.id for *_, entries in draft["sections"] for entry in entries)
    why = (
        f"those that rank higher fill the brief's {brief.max_bytes:,} bytes"
        if is_drafted
        else "a better memory says the same, or too many rank higher"
    )
    can_pin = memory.kind not in ("note", "primer") and memory.author != "repository" and not memory.pinned
    return False, why + sunk + f"; `dreamhooks pin {memory.id}` moves it up" * can_pin


def _at_the_moment(settings: Settings, memory: Memory, stale: str) -> dict[str, tuple[bool, str]]:
    paths = ", ".join(memory.paths or dict.fromkeys(anchor.path for anchor in memory.anchors))
    on_file = f"on the first read or edit of {paths}" if paths else "it names no file"
    moments = (
        ("prompt", "recall.prompts", True, "when a prompt strongly matches it and the context lacks it"),
        ("file", "recall.files", bool(paths), on_file),
        ("fix", "recall.fixes", True, "when a command's error strongly matches it"),
        ("subagent", "recall.subagents", memory.kind == "rule", "subagents get the rules that fit"),
    )
    found = {}
    for channel, setting, applies, why in moments:
        if not settings[setting]:
            found[channel] = (False, f"{setting} is off")
        elif memory.paths and channel != "file":
            found[channel] = (False, f"it is confined to {paths}")
        elif applies and stale and memory.kind != "rule":
            found[channel] = (False, "it is withheld as stale")
        else:
            found[channel] = (applies, why)
    return found
