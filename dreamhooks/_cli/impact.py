"""`impact`."""

from typing import TYPE_CHECKING

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.output import AsJson, say, show, show_json, show_prose, show_rows
from dreamhooks._core.plurals import counted
from dreamhooks._text.prompting import shorten

if TYPE_CHECKING:
    from dreamhooks._reports.impact import Impact, Rate

commands = typer.Typer()

_MOST_WEEKS, _MOST_LESSONS, _TEXT_CHARS = 12, 15, 100


@commands.command()
def impact(as_json: AsJson = False) -> None:
    """Show from your own history whether the mistakes stopped, and what that cost."""
    from dreamhooks._reports.impact import measure_impact

    measured = measure_impact(current_project())
    if as_json:
        show_json(measured)
        return
    for part in (_corrections, _lessons, _guards, _costs):
        part(measured)
        show()
    show_prose("\n".join(measured["caveats"]))


def _corrections(measured: "Impact") -> None:
    from dreamhooks._reports.impact import VERDICTS

    weeks, trend = measured["weeks"], measured["trend"]
    if not weeks:
        say("No prompts have been read yet, so there is nothing to count. `dreamhooks dream` reads them.")
        return
    show_prose("Corrections per hundred prompts, by week")
    show_rows(
        ((w["week"], _rate(w), "too few to mean much" * w["too_few"]) for w in weeks[-_MOST_WEEKS:]), "  "
    )
    if len(weeks) > _MOST_WEEKS:
        show_prose(f"  --json also has {counted(len(weeks) - _MOST_WEEKS, 'earlier week')}.")
    if trend["since"]:
        show_prose(
            f"  Before the first delivery on {trend['since'][:10]}: {_rate(trend['before'])}. "
            f"Since: {_rate(trend['after'])}. {VERDICTS[trend['verdict']]}"
        )
    else:
        show_prose("  Nothing has been delivered yet, so these are your starting figures.")


def _rate(rate: "Rate") -> str:
    return (
        f"{rate['per_hundred']} ({rate['corrections']:,} of {rate['prompts']:,})"
        if rate["prompts"]
        else "no prompts"
    )


def _lessons(measured: "Impact") -> None:
    lessons = measured["lessons"]
    show_prose("Times you said each lesson" if lessons else "No lesson has been learned from your words yet.")
    rows = [
        (
            each["id"],
            f"{each['before']} in {counted(each['sessions_before'], 'session')}",
            f"{each['after']} in {each['sessions_after']}" + "*" * each["too_few"],
            each["despite_delivery"],
            shorten(each["text"], _TEXT_CHARS),
        )
        for each in lessons[:_MOST_LESSONS]
    ]
    if rows:
        show_rows([("id", "before it was learned", "after", "although delivered", "lesson"), *rows], "  ")
    if any(each["too_few"] for each in lessons[:_MOST_LESSONS]):
        show_prose("  * Too few to tell whether it stopped.")
    if len(lessons) > _MOST_LESSONS:
        show_prose(f"  --json has all {len(lessons):,}.")
    if sunk := measured["sunk"]:
        show_prose(
            f"  {counted(len(sunk), 'lesson')} sank to the end of the brief: {' '.join(sunk[:_MOST_LESSONS])}"
        )


def _guards(measured: "Impact") -> None:
    guards = measured["guards"]
    say("Guards fired" if guards else "There are no guards. `dreamhooks guard add pnpm, not npm` adds one.")
    show_rows(
        ((g["id"], g["state"], counted(g["fired"], "time"), shorten(g["text"], _TEXT_CHARS)) for g in guards),
        "  ",
    )


def _costs(measured: "Impact") -> None:
    context, money = measured["context"], measured["money"]
    show_prose(
        f"Context spent: {counted(context['characters'], 'character')} in {counted(context['sessions'], 'session')}"
        + (f", {context['characters_per_session']:,} a session" if context["sessions"] else "")
    )
    show_rows(
        (
            (each["channel"], counted(each["deliveries"], "item"), counted(each["characters"], "character"))
            for each in context["channels"]
        ),
        "  ",
    )
    show_prose(
        f"Money spent: ${money['dollars']:.4f} on {counted(money['calls'], 'model call')} "
        f"({counted(money['tokens'], 'token')})"
    )
