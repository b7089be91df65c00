"""The tools that add to the memory or object to it. None of them speaks for the user."""

import re

from dreamhooks._core.clock import now, rfc3339
from dreamhooks._core.errors import UsageError, spell
from dreamhooks._mcp.tool import Block, Memories, Tool, json_block
from dreamhooks._text.prompting import shorten

_MAX_TOPIC_CHARS = 256
_MAX_HARNESS_CHARS = 64
_MAX_REASON_CHARS = 1_000
_WAITS = "It is not stored until the user approves it in `dreamhooks review`."
_SCORE = {"type": "number", "minimum": 0, "maximum": 10, "default": 5}


def _stored_topic(typed: str) -> str:
    """The form that dreamd reads: segments of a to z, digits and underscores, joined by `::`."""
    if len(typed) > _MAX_TOPIC_CHARS:
        raise UsageError(f"skill_action holds {_MAX_TOPIC_CHARS} characters at most.")
    topic = re.sub(r"\s+|[.-]", "_", re.sub(r"\s*::\s*", "::", typed.strip().lower()))
    if re.fullmatch(r"[a-z0-9_]+(?:::[a-z0-9_]+)*", topic):
        return topic
    segments = (re.sub(r"[^a-z0-9]+", "_", segment).strip("_") for segment in re.split(r"[/\\:]+", topic))
    corrected = "::".join(filter(None, segments))
    raise UsageError(
        "skill_action takes lower-case words (a-z, 0-9, _) joined by ::, with no slash.",
        f'Use "{corrected}".' if corrected else "",
    )


def _append_node(
    memories: Memories,
    content: str,
    source_harness: str,
    skill_action: str,
    pain: float,
    importance: float,
    client_dedup_key: str,
) -> list[Block]:
    from dreamhooks._actions.appending import append_learning
    from dreamhooks._core.secrets.redact import redact
    from dreamhooks._team.episode_log import MAX_LINE_BYTES, Event
    from dreamhooks._team.log_append import keyed_event_id

    if not content.strip():
        raise UsageError("content is empty.")
    if len(content) > 4 * MAX_LINE_BYTES:  # refused before the work of redacting it
        raise UsageError(
            f"content has {len(content):,} characters, and an event's limit is {MAX_LINE_BYTES:,} bytes"
            " (2,000 characters in a project without .agent/)."
        )
    if not 0 < len(source_harness.strip()) <= _MAX_HARNESS_CHARS:
        raise UsageError(f"source_harness takes 1 to {_MAX_HARNESS_CHARS} characters.")
    if any(redact(label) != label for label in (source_harness, skill_action[:_MAX_TOPIC_CHARS])):
        raise UsageError("source_harness or skill_action holds what looks like a secret.")
    harness = "-".join(source_harness.lower().split())
    content, at = redact(content), now()
    if not content.strip():
        raise UsageError("The content is all marked private, so nothing was saved.")
    event_id = keyed_event_id(at, client_dedup_key, content)
    event = Event(event_id, at, content, _stored_topic(skill_action), harness, pain, importance)
    receipt = append_learning(memories.project, event, client_dedup_key)
    timestamp = rfc3339(receipt.at).replace("Z", "+00:00")
    answer = {"id": receipt.id, "timestamp": timestamp, "deduplicated": receipt.deduplicated}
    message = " ".join([*[_WAITS] * bool(receipt.proposal), *receipt.cautions])
    return [json_block(answer | ({"message": spell(message)} if message else {}))]


def _report_wrong(memories: Memories, id: str, reason: str) -> list[Block]:
    from dreamhooks._actions.editing import report_wrong
    from dreamhooks._core.secrets.redact import redact

    if not 0 < len(reason.strip()) <= _MAX_REASON_CHARS:
        raise UsageError(f"reason takes 1 to {_MAX_REASON_CHARS:,} characters.")
    memory = memories.searcher.get(id)
    reported = report_wrong(memories.project, memory, " ".join(redact(reason).split()))
    outcome = "withheld" if reported.action == "applied" else "proposed"
    if outcome == "proposed":
        message = "It stays in force unless the user agrees. `dreamhooks review` shows them what waits."
    elif reported.memory.author == "repository":
        message = f"It is withheld from this user. The team still reads it in {shorten(memory.home, 200)}."
    else:
        message = (
            f"It is withheld. The user can bring it back with `dreamhooks restore {reported.memory.id}`."
        )
    return [json_block({"id": memory.id, "outcome": outcome, "message": spell(message)})]


def _ctx_note(memories: Memories, content: str, condition: str) -> list[Block]:
    from dreamhooks._notes.adding import add_note
    from dreamhooks._notes.notes import Note

    outcome = add_note(memories.project, content, condition, by_user=False).sole_outcome()
    message = _WAITS if outcome.proposal else Note(outcome.memory).understanding
    return [json_block({"id": outcome.memory.id, "message": spell(message)})]


APPEND = Tool(
    "append_node",
    "Save one lasting lesson for later sessions and other agents: a pitfall with its fix, or a decision with its"
    " reason. Not progress, and not what the code already says.",
    {
        "content": {"type": "string", "description": "One to three sentences that stand alone"},
        "source_harness": {"type": "string", "description": "Your own name, such as claude-code or cursor"},
        "skill_action": {"type": "string", "description": "Topic, such as python::pytest::fixtures"},
        "pain": _SCORE,
        "importance": _SCORE,
        "client_dedup_key": {"type": "string", "description": "Makes a retry harmless", "default": ""},
    },
    {
        "content": "Prices are integer cents.",
        "source_harness": "claude-code",
        "skill_action": "python::cart::prices",
    },
    _append_node,
    effect="adds",
    is_always_loaded=True,
)
REPORT = Tool(
    "report_wrong",
    "Report a memory that the code or the user contradicts. It is withheld, or put to the user if it is theirs.",
    {"id": {"type": "string"}, "reason": {"type": "string", "description": "What contradicts it"}},
    {"id": "7k2m9xq4", "reason": "config.py sets the port to 9090"},
    _report_wrong,
    effect="changes",
)
NOTE = Tool(
    "ctx_note",
    "Leave a note for a later session. With a condition it stays hidden until that holds.",
    {
        "content": {"type": "string"},
        "condition": {"type": "string", "description": "Such as: v2.0 is tagged", "default": ""},
    },
    {"content": "Drop the old export format", "condition": "v2.0 is tagged"},
    _ctx_note,
    effect="adds",
)
