"""Gathers the commands, and turns every way that one can end into a message and an exit code."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from dreamhooks import __version__
from dreamhooks._actions.actor import OnlyTheUser
from dreamhooks._cli.help import SHOW_ALL, ByPurpose, add_examples
from dreamhooks._cli.invocation import SLASH, asking_for
from dreamhooks._cli.output import warn
from dreamhooks._core.discovery import discover
from dreamhooks._core.errors import DreamhooksError

BUG_EXIT_CODE = 70
INTERRUPTED_EXIT_CODE = 130


def main() -> None:
    code = execute(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain of it on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # the last collection would walk every module only to free it
    sys.exit(code)


def execute(arguments: Sequence[str], name: str = "dreamhooks") -> int:
    arguments = _with_help_as_option(arguments)
    try:
        return command_line(*arguments[:1]).main(list(arguments), prog_name=name, standalone_mode=False) or 0
    except typer.TyperException as error:
        return _explain_usage(error)
    except typer.Abort as abort:
        warn("Aborted.")
        return INTERRUPTED_EXIT_CODE if isinstance(abort.__context__, KeyboardInterrupt) else 1
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):
            return 0  # the reader has seen enough, which typer counts as a failure
        if isinstance(ending.code, str):
            warn(ending.code)
            return 1
        return ending.code or 0
    except DreamhooksError as error:
        warn(f"{error} {asking_for(*_as_typed(arguments))}" if isinstance(error, OnlyTheUser) else str(error))
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED_EXIT_CODE
    except BrokenPipeError:
        return 0
    except OSError as error:
        warn(
            f"{error.filename or 'A file'}: {error.strerror or error}. Mend that, or run `dreamhooks doctor`."
        )
        return 1
    except Exception as error:
        from dreamhooks._core.bug_log import log_bug

        log = log_bug(" ".join(arguments[:1]), error)
        warn(f"dreamhooks met a bug ({type(error).__name__}). The details are in {log}.")
        return BUG_EXIT_CODE


def _with_help_as_option(arguments: Sequence[str]) -> Sequence[str]:
    if arguments and arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    return ["--help-all"] if list(arguments) == ["all", "--help"] else arguments


def _as_typed(arguments: Sequence[str]) -> list[str]:
    """The arguments for a slash command, where only an option's value needs quotes."""
    pairs = zip(["", *arguments], arguments, strict=False)
    return [
        f'"{word}"' if " " in word and last[:2] == "--" else word for last, word in pairs if word != "--json"
    ]


def _explain_usage(error: Any) -> int:
    """Explains a usage error and returns its exit code.

    One line, where typer would print four. Given no arguments, its complaint is the help page.
    """
    problem, context = error.format_message(), getattr(error, "ctx", None)
    if context and "\n" not in problem:
        problem += "." * (not problem.endswith((".", "?"))) + f" See `{context.command_path} --help`."
    warn(problem)
    return int(error.exit_code)


def command_line(wanted: str = "") -> Any:
    """The application with its commands.

    Each module of this package adds its commands through a `commands` application. A module that is named after
    the wanted command is loaded alone, which saves importing the others.
    """
    alone = _assemble(discover("dreamhooks._cli", "commands", only=wanted)) if wanted.isalpha() else None
    return alone if alone and wanted in alone.commands else _assemble(discover("dreamhooks._cli", "commands"))


def _assemble(parts: list[typer.Typer]) -> Any:
    app = typer.Typer(
        help="Learns from your Claude Code sessions, so that the agent stops repeating its mistakes.",
        no_args_is_help=True,
        cls=ByPurpose,
        add_completion=SLASH.get() is None,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_options)
    for commands in parts:
        app.add_typer(commands)
    root = typer.main.get_command(app)
    add_examples(root)
    return root


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"dreamhooks {__version__}")
        raise typer.Exit


def _print_all_commands(context: typer.Context, wanted: bool) -> None:
    if wanted:
        context.meta[SHOW_ALL] = True
        print(context.get_help())
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    help_all: Annotated[
        bool,
        typer.Option(
            "--help-all", callback=_print_all_commands, is_eager=True, help="Describe every command."
        ),
    ] = False,
) -> None:
    pass
