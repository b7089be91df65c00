"""The figures, counted from what was delivered and what the judge said of it."""

from collections import Counter

from benchmarks.repeats._history import History, Json
from benchmarks.repeats._judging import entries, notes


def context_before(lived: Json, session: str, line: int) -> list[Json]:
    """The deliveries since the session's start or last compaction. One that answers `line` is too late."""
    given = [d for d in lived["deliveries"] if d["session"] == session and d["line"] < line]
    return given[max(index for index, d in enumerate(given) if d["hook"] == "SessionStart") :]


def figures(history: History, lived: Json, judged: Json) -> Json:
    def held(texts: list[str], kind: str) -> set[str]:
        return {label for text in texts for label in judged["holds"][text][kind]}

    def given(occurrence: Json, kind: str, later: int = 0) -> set[str]:
        context = context_before(lived, occurrence["session"], occurrence["line"] + later)
        return held([note for delivery in context for note in notes(delivery)], kind)

    repeats = [
        {key: lesson[key] for key in ("id", "class", "written")}
        | repeat
        | {
            "in_context": lesson["id"] in given(repeat, "lessons"),
            "at_least_partly": lesson["id"] in given(repeat, "lessons") | given(repeat, "partly"),
            "sessions_dreamed": _sessions_dreamed(history, lived, lesson, repeat),
        }
        for lesson, repeat in history.sparable_repeats()
    ]
    failures = [
        {"id": failure["id"], "kind": failure["kind"]}
        | {
            "in_context": failure["id"] in given(repeat, "failures"),
            "by_the_failure": failure["id"] in given(repeat, "failures", later=1),
        }
        for failure in history.failures
        for repeat in history.repeats(failure)
    ]
    sparable = {lesson["id"] for lesson in history.lessons if lesson["sparable"] != "no"}
    final = entries(lived["brief"])
    calls, tokens = (
        sum((Counter(d[key]) for d in lived["dreams"]), Counter()) for key in ("calls", "tokens")
    )
    sessions = len(history.sessions)
    return {
        "sessions": sessions,
        "dreams": len(lived["dreams"]),
        "failed_tasks": sum(t["state"] == "failed" for d in lived["dreams"] for t in d["report"]["tasks"]),
        "repeats": {
            "in_context": _share(repeats),
            "at_least_partly": _share(repeats, "at_least_partly"),
            "by_class": _shares(repeats, "class"),
            "by_when_claude_md_held_it": _shares(repeats, "written"),
            "most_possible_after_one_session": sum(one["sessions_dreamed"] >= 1 for one in repeats),
            "most_possible_after_two_sessions": sum(one["sessions_dreamed"] >= 2 for one in repeats),
        },
        "lessons": {
            "labelled": len(sparable),
            "found": len(sparable & held(list(judged["holds"]), "lessons")),
            "in_last_brief": len(sparable & held(final, "lessons")),
        },
        "last_brief": {"bytes": len(lived["brief"].encode())} | _soundness(final, judged),
        "all_briefs": _soundness(list(judged["soundness"]), judged),
        "prompts": {"all": sum(event.name == "UserPromptSubmit" for event in history.events)}
        | {
            v: sum(one["verdict"] == v for one in judged["usefulness"])
            for v in ("useful", "noise", "harmful")
        },
        "repeated_failures": {
            "way_out_in_context": _share(failures),
            "or_given_at_the_failure": _share(failures, "by_the_failure"),
            "by_kind": _shares(failures, "kind"),
        },
        "calls": calls.total(),
        "tokens_per_session": {"all": round(tokens.total() / sessions)}
        | {title: round(count / sessions) for title, count in tokens.most_common()},
        "details": {
            "repeats": repeats,
            "by_lesson": _shares(repeats, "id"),
            "by_failure": _shares(failures, "id"),
        }
        | judged,
    }


def as_text(report: Json, indent: str = "") -> str:
    lines = []
    for key, value in report.items():
        name = indent + key.replace("_", " ")
        if not isinstance(value, dict):
            lines.append(f"{name}: {value}")
        elif "of" in value:
            lines.append(
                f"{name}: {value['count']} of {value['of']} ({value['count'] / (value['of'] or 1):.0%})"
            )
        elif key != "details":
            lines += [f"{name}:", as_text(value, indent + "  ")]
    return "\n".join(lines)


def _sessions_dreamed(history: History, lived: Json, lesson: Json, repeat: Json) -> int:
    """In how many sessions the lesson had come up by the last dream before the repeat."""
    at = history.time_of(repeat)
    dreamed = max((dream["at"] for dream in lived["dreams"] if dream["at"] <= at), default=0)
    known = [one for one in lesson["occurrences"] if one["session"] in history.sessions]
    return len({one["session"] for one in known if history.time_of(one) < dreamed})


def _share(rows: list[Json], flag: str = "in_context") -> Json:
    return {"count": sum(row[flag] for row in rows), "of": len(rows)}


def _shares(rows: list[Json], key: str) -> Json:
    return {value: _share([r for r in rows if r[key] == value]) for value in sorted({r[key] for r in rows})}


def _soundness(texts: list[str], judged: Json) -> Json:
    verdicts = [judged["soundness"][text] for text in texts]
    return {
        "false": sum(one["verdict"] == "false" for one in verdicts),
        "junk": sum(one["verdict"] == "junk" for one in verdicts),
        "would_change_behaviour": _share(verdicts, "changes_behaviour"),
    }
