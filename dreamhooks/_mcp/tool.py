"""The shape of a tool, and the checks that its arguments pass before it runs."""

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dreamhooks._core.errors import DreamhooksError, UsageError, spell
from dreamhooks._core.project import Project
from dreamhooks._core.switch import require_on
from dreamhooks._store.location import store_signature

if TYPE_CHECKING:
    from dreamhooks._search.searcher import Searcher

Block = dict[str, str]

_HINTS = {"reads": {"readOnlyHint": True}, "adds": {"destructiveHint": False}, "changes": {}}


class Memories:
    """The project that the server serves. Search is loaded at first use, which keeps an idle server small."""

    def __init__(self, project: Project, *, is_a_guess: bool = False) -> None:
        self.project = project
        self._is_a_guess = is_a_guess  # nobody named the folder, and it does not look like a project
        self._searcher: Searcher | None = None

    @property
    def searcher(self) -> "Searcher":
        from dreamhooks._search.searcher import Searcher

        self._searcher = self._searcher or Searcher(self.project)
        return self._searcher

    def admit(self) -> list[Block]:
        """What to add to an answer. Raises if the server must not answer in this folder."""
        require_on(self.project)
        if not self._is_a_guess:
            return []
        problem = f"The server was started in {self.project.root}, which is not a project's folder."
        remedy = "Ask the user to add `--project FOLDER` to this server's arguments."
        if not store_signature(self.project):
            raise DreamhooksError(f"{problem} Nothing was read or saved.", remedy)
        return [{"type": "text", "text": f"{problem} It used that folder's own memory. {remedy}"}]

    def close(self) -> None:
        searcher, self._searcher = self._searcher, None
        if searcher:
            searcher.close()


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, dict[str, Any]]  # JSON Schemas; one with a default is optional
    example: dict[str, object]
    run: Callable[..., list[Block]]  # takes Memories, then the arguments by name
    effect: Literal["reads", "adds", "changes"]
    is_always_loaded: bool = False  # otherwise Claude Code shows the model only the name

    def listing(self) -> dict[str, object]:
        schema = {
            "type": "object",
            "properties": {
                name: {key: value for key, value in rules.items() if value != ""}
                for name, rules in self.parameters.items()
            },
            "required": [name for name, rules in self.parameters.items() if "default" not in rules],
        }
        hints = {**_HINTS[self.effect], "openWorldHint": False}
        meta = {"_meta": {"anthropic/alwaysLoad": True}} if self.is_always_loaded else {}
        named = {"name": self.name, "description": self.description}
        return {**named, "inputSchema": schema, "annotations": hints, **meta}

    def call(self, memories: Memories, arguments: object) -> dict[str, object]:
        """The result of a tool call.

        A failure is a result, since clients show the model those and may keep protocol errors from it.
        """
        try:
            remarks = memories.admit()
            return {"content": [*self.run(memories, **self._checked(arguments)), *remarks], "isError": False}
        except UsageError as error:
            problem = f"{error} {self._usage()}"
        except DreamhooksError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{error.filename or 'A file'}: {error.strerror or error}. Run `dreamhooks doctor`."
        except Exception as error:
            from dreamhooks._core.bug_log import log_bug

            log = log_bug(f"mcp {self.name}", error)
            problem = f"dreamhooks met a bug ({type(error).__name__}). The details are in {log}."
            memories.close()
        return {"content": [{"type": "text", "text": spell(problem)}], "isError": True}

    def _usage(self) -> str:
        optional = [name for name, rules in self.parameters.items() if "default" in rules]
        extras = f" Optional: {', '.join(optional)}." if optional else ""
        return f"Call {self.name} like {json.dumps(self.example)}.{extras}"

    def _checked(self, arguments: object) -> dict[str, object]:
        """The arguments, checked and with the defaults filled in. Null stands for a missing argument."""
        if not isinstance(arguments, dict):
            raise UsageError("The arguments are not an object.")
        for name in (name for name in arguments if name not in self.parameters):
            from difflib import get_close_matches

            # Clients add arguments of their own. Only a misspelling of ours would lose what the agent meant.
            if get_close_matches(name[:40].lower(), self.parameters.keys() - arguments.keys(), cutoff=0.75):
                raise UsageError(f"There is no argument {name[:40]!r}.")
        return {name: _argument(name, arguments.get(name), rules) for name, rules in self.parameters.items()}


def json_block(value: object) -> Block:
    """A block of JSON text.

    The escape keeps a memory's text from passing for a tag of ours or the client's. It decodes the same.
    """
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = text.encode(
        "utf-8", "replace"
    ).decode()  # strict clients drop a message with half a surrogate pair
    tags = r"<(?=(?:\s|\\[nrt])*(?:/|dreamhooks|system-reminder|user-profile))"
    return {"type": "text", "text": re.sub(tags, r"\\u003c", text, flags=re.IGNORECASE)}


def _argument(name: str, value: object, rules: dict[str, Any]) -> object:
    if value is None:
        if "default" not in rules:
            raise UsageError(f"{name} is missing.")
        return rules["default"]
    if rules["type"] != "string":
        return _number(name, value, rules)
    if not isinstance(value, str):
        raise UsageError(f"{name} must be a string.")
    return value.encode("utf-8", "replace").decode().replace("\0", "")


def _number(name: str, value: object, rules: dict[str, Any]) -> float:
    is_whole = rules["type"] == "integer"
    lowest, highest = rules["minimum"], rules.get("maximum", 2**53)
    try:
        number = float(str(value))  # models often quote a number; this also refuses true and false
        if lowest <= number <= highest and (number.is_integer() or not is_whole):
            return int(number) if is_whole else number
    except ValueError:
        pass
    span = f"from {lowest} to {highest}" if "maximum" in rules else f"of {lowest} or more"
    raise UsageError(f"{name} must be a {'whole ' * is_whole}number {span}.")
