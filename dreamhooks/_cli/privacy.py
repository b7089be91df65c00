"""`off`, `on` and `private`."""

from typing import Annotated

import typer

from dreamhooks._cli.invocation import SLASH, current_project, current_session, require_person
from dreamhooks._cli.output import AsJson, say, show_json
from dreamhooks._core.errors import UsageError
from dreamhooks._core.switch import follow_move, switch_off, switch_on, why_off

commands = typer.Typer()


@commands.command()
def off(as_json: AsJson = False) -> None:
    """Switch dreamhooks off in this repository. Sessions held while it is off are never mined."""
    project = current_project()
    switch_off(project)
    if as_json:
        show_json({"project": project.main_root, "off": True})
    else:
        say(
            f"dreamhooks is off in {project.root}: no brief, no guards, and nothing is read or sent."
            " Sessions held from now on are never mined. The memories stay, and `dreamhooks on` brings them back."
        )


@commands.command()
def on(as_json: AsJson = False) -> None:
    """Switch dreamhooks on again in this repository."""
    from dreamhooks._dreamer.keeping_out import keep_out_sessions_since

    require_person("on")
    project = current_project()
    follow_move(project)
    if was_off := project.is_off:
        keep_out_sessions_since(project, project.off_marker)
    switch_on(project)
    reason = why_off(project)
    if as_json:
        show_json({"project": project.main_root, "off": bool(reason), "off_reason": reason})
    elif reason:
        say(reason)
    elif was_off:
        those = "This session and the others" if SLASH.get() else "The sessions"
        say(f"dreamhooks is on in {project.root}. {those} held while it was off stay out for good.")
    else:
        say(f"dreamhooks is already on in {project.root}.")
    if reason:
        raise typer.Exit(1)


@commands.command()
def private(
    session: Annotated[str, typer.Argument(help="A session's id. By default, the one you are in.")] = "",
    as_json: AsJson = False,
) -> None:
    """Keep this session and its forks out for good, and erase what was already read from it."""
    from dreamhooks._cli.erasure import show_erased
    from dreamhooks._erasure.private_sessions import find_session, make_private
    from dreamhooks._recall.brief.draft import refresh_brief

    project, slash = current_project(), SLASH.get()
    session = find_session(project, session) if session else current_session()
    if not session:
        raise UsageError(
            "This terminal is not in a session.",
            "Type /dream private in the session, or add its id; `dreamhooks transcripts` lists them.",
        )
    if session != current_session():
        require_person("private", session)
    erasures = make_private(project, session, slash.transcript if slash and slash.session == session else "")
    refresh_brief(project)
    problems = [problem for erased in erasures for problem in erased.problems]
    if as_json:
        erased_sessions = [erased.target.name for erased in erasures if erased.stores]
        relatives = sorted({each for erased in erasures for each in erased.relatives})
        show_json(
            {"session": session, "private": True, "erased": erased_sessions}
            | {"relatives": relatives, "problems": problems}
        )
    else:
        say(f"Session {session} is private: neither it nor a fork of it is ever mined.")
        for erased in erasures:
            if erased.stores or erased.relatives or erased.problems:
                show_erased(erased)
    if problems:
        raise typer.Exit(1)
