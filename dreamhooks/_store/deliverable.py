"""The memories that a session can be given, and their anchors. Light enough for the hooks."""

from dreamhooks._core.fastjson import parse_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

DELIVERABLE = "status = 'active' AND kind NOT IN ('note', 'primer')"
PROFILE_HOME = "<user-profile>"  # the `home` of an entry of the profile
GLOBAL_HOME = "<every-repository>"  # and of the other memories in the user-wide store
CONFINED = """instr(checks, '["path", [')"""
GLOB_MARK = "/"  # no anchor starts with it
GUARDED = """instr(checks, '["tool", [')"""  # spelled as in the index memories_with_guards
ONLY_OFFER = "offer it first"
_MOST_FOR_A_PATH = 12


def numbers_by_path(db: "Connection") -> dict[str, list[int]]:
    """The memories that are anchored in each file or folder, gotchas first.

    The first keys are the globs that memories are confined to, each behind `GLOB_MARK`.
    """
    by_path: dict[str, list[int]] = {}
    for number, checks in db.execute(
        f"""SELECT number, checks FROM memories NOT INDEXED WHERE {CONFINED} AND {DELIVERABLE}
            ORDER BY pinned DESC, trust != 'approved', trust = 'observed', confirmed_at DESC"""
    ):
        for glob in confining_globs(checks):
            by_path.setdefault(GLOB_MARK + glob, []).append(number)
    for path, number in db.execute(
        f"""SELECT DISTINCT rtrim(json_extract(anchor.value, '$[0]'), '/'), number
            FROM memories NOT INDEXED, json_each(anchors) AS anchor
            WHERE anchors != '[]' AND {DELIVERABLE} AND NOT {CONFINED}
            ORDER BY pinned DESC, kind != 'gotcha', trust = 'observed', pain * quality DESC, confirmed_at DESC"""
    ):
        if len(numbers := by_path.setdefault(path, [])) < _MOST_FOR_A_PATH:
            numbers.append(number)
    return by_path


def parse_anchors(column: str) -> list[tuple[str, str, str]]:
    anchors: Any = parse_object(f'{{"":{column}}}'.encode()).get("", [])
    return [(path, symbol, value) for path, symbol, value in anchors]


def parse_checks(column: str, text_key: str, when: str) -> list[tuple[dict[str, list[str]], str]]:
    """The test and the `then` of a row's checks for that moment, without the suspended ones."""
    checks: Any = parse_object(f'{{"":{column}}}'.encode()).get("", [])
    return [(dict(test), then) for at, test, then, made_from in checks if (at, made_from) == (when, text_key)]


def confining_globs(checks: str) -> list[str]:
    """A row's `Memory.paths`."""
    return [glob for test, _ in parse_checks(checks, "", "path") for glob in test.get("paths", ())]


def needs_leave(checks: str, trust: str) -> bool:
    """Whether a row asks for a step that the agent may only offer. A rewording does not lift that; approval does."""
    parsed: Any = parse_object(f'{{"":{checks}}}'.encode()).get("", [])
    return trust != "approved" and any(then == "offer" for _, _, then, _ in parsed)
