"""`ui`."""

from typing import Annotated

import typer

from dreamhooks._cli.invocation import SLASH, current_project, is_person
from dreamhooks._cli.output import AsJson, say, show, show_json
from dreamhooks._core.errors import UsageError

commands = typer.Typer()
_MOST_IDLE_MINUTES = 1440


@commands.command()
def ui(
    browser: Annotated[bool, typer.Option(help="Open it in the browser, where there is one.")] = True,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 0,
    idle_minutes: Annotated[float, typer.Option(metavar="N", help="Exit after so long unused.")] = 30,
    stop: Annotated[bool, typer.Option("--stop", help="End it now.")] = False,
    serve: Annotated[bool, typer.Option("--serve", hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Open the dashboard: the memories, why each is believed, and what the dreams did."""
    from dreamhooks._ui.launching import stop_server

    if not 0 < idle_minutes <= _MOST_IDLE_MINUTES:
        raise UsageError(
            f"--idle-minutes is {idle_minutes:g}.", f"It must be above 0 and at most {_MOST_IDLE_MINUTES:,}."
        )
    if serve:
        from dreamhooks._ui import server

        server.serve(port, idle_minutes)
    elif not stop:
        _open(browser, port, idle_minutes, as_json)
    elif as_json:
        show_json({"stopped": stop_server()})
    else:
        show("The dashboard has stopped." if stop_server() else "The dashboard is not running.")


def _open(browser: bool, port: int, idle_minutes: float, as_json: bool) -> None:
    from dreamhooks._ui.keys import TICKET_SECONDS, checkout_key
    from dreamhooks._ui.launching import ensure_server, open_browser

    project = current_project()
    launch = ensure_server(project, port, idle_minutes)
    ticket = launch.ticket()
    if not is_person():
        token, remark = (
            launch.viewer_token,
            "This link only shows. To change things, the user types `/dream ui`.",
        )
    elif SLASH.get():  # the model reads this output, so the link must be spent once the user has followed it
        token, remark = ticket, f"The link works once, within {TICKET_SECONDS // 60} minutes."
    else:
        token, remark = launch.token, "It exits when it is idle, or with `dreamhooks ui --stop`."
    opened = browser and is_person() and open_browser(launch.address(checkout_key(project), ticket))
    address = launch.address(checkout_key(project), token)
    if as_json:
        show_json({"url": address, "opened": opened, "read_only": not is_person()})
    else:
        show(f"The dashboard is {'open in your browser' if opened else 'at'}:\n{address}")
        say(remark)
