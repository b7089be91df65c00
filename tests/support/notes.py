"""Commands in the working directory's project, for the tests of notes and the profile."""

import io
import json
from contextlib import redirect_stdout

from dreamhooks._cli.app import execute


def output(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        assert execute(arguments) == 0
    return printed.getvalue()


def brief():
    return output("brief")


def note(text, condition=None):
    return json.loads(output("note", text, "--json", *(["--when", condition] if condition else [])))["id"]


def states():
    return {each["text"]: each["state"] for each in json.loads(output("note", "--json"))["notes"]}
