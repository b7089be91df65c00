"""The lines that show the user what a hook has just given the agent. The client sends them to no model."""

from dreamhooks._core.errors import spell
from dreamhooks._core.settings import load_settings
from dreamhooks._hooks.event import Event
from dreamhooks._store.deliveries import Delivery, just_logged, session_deliveries
from dreamhooks._text.prompting import quoted

MOST_RECALLS_SHOWN = 4  # in a session
_RECALLS = {"prompt": "Recalled", "file": "For this file, recalled", "fix": "For this error, recalled"}
_GUARDS = {"deny": "stopped this call", "ask": "asks about this call"}


def with_lines(output: dict[str, object], lines: list[str]) -> dict[str, object]:
    """The output with those lines for the user, before any that it has."""
    said = [*(f"dreamhooks: {spell(line, '/dream')}" for line in lines), output.get("systemMessage")]
    return output | {"systemMessage": "\n".join(str(line) for line in said if line)} if lines else output


def with_deliveries_shown(event: Event, output: dict[str, object]) -> dict[str, object]:
    specific, logged = (
        output.get("hookSpecificOutput"),
        [each for each in just_logged if each.session == event.text("session_id")],
    )
    if (
        not (logged and isinstance(specific, dict))
        or event.is_headless
        or load_settings(event.project())["quiet"]
    ):
        return output
    context = specific.get("additionalContext", "")
    lines = [
        _brief_line(logged),
        _guard_line(logged),
        _news_line(logged, context),
        _recall_line(event, logged, context),
    ]
    return with_lines(output, [line for line in lines if line])


def _brief_line(logged: list[Delivery]) -> str:
    count = sum(each.channel == "brief" and bool(each.item) for each in logged)
    memories = "1 memory" if count == 1 else f"{count} memories"
    return (
        f"The agent has the brief, with {memories}. `dreamhooks why` lists what it was given."
        if count
        else ""
    )


def _guard_line(logged: list[Delivery]) -> str:
    if not (fired := [each for each in logged if each.channel == "guard"]):
        return ""
    guard = min(fired, key=lambda each: [*_GUARDS, _action(each)].index(_action(each)))
    did = _GUARDS.get(_action(guard), "reminded the agent")
    return f"Guard {guard.item} {did}. `dreamhooks guard pause {guard.item}` pauses it."


def _action(guard: Delivery) -> str:
    return guard.why.partition(" ")[0]


def _news_line(logged: list[Delivery], context: str) -> str:
    news = [each for each in logged if each.channel == "news"]
    return _naming("Passed on what you said:", news, context) if news else ""


def _recall_line(event: Event, logged: list[Delivery], context: str) -> str:
    recalled = [each for each in logged if each.channel in _RECALLS and f"[{each.item}] " in context]
    if not recalled:
        return ""
    earlier = session_deliveries(event.project(), event.text("session_id"))
    # One hook's items share their second.
    count = len({(each.at, each.channel) for each in earlier if each.channel in _RECALLS})
    if count > MOST_RECALLS_SHOWN:
        return ""
    line = _naming(_RECALLS[recalled[0].channel], recalled, context)
    return line + " Later recalls are only listed by `dreamhooks why`." * (count == MOST_RECALLS_SHOWN)


def _naming(opening: str, given: list[Delivery], context: str) -> str:
    """A line with the first item in its own words. An entry of the record has its date and source first."""
    item = given[0].item
    line, *below = context.partition(f"[{item}] ")[2].split("\n")
    what = quoted(line.rpartition(" (")[0] or line)
    if item.startswith("rec_"):
        remedies = [each.partition(": ")[2] for each in below if each.startswith(("Between: ", "Worked: "))]
        words = remedies if given[0].channel == "fix" else below
        what = f"{quoted(words[0]) if words else 'an entry'} ({line.partition(';')[0]})"
    more = f" and {len(given) - 1} more" if given[1:] else ""
    return f"{opening} {what}{more}. `dreamhooks forget {item}` removes it."
