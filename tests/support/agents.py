"""The MCP server and the command line as real processes, and events for the episode log."""

import json
import subprocess

from dreamhooks._core.clock import DAY, now
from dreamhooks._team.episode_log import Event, event_line
from dreamhooks._team.paths import LOG
from tests.support.sandbox import LAUNCHER


class Refused(Exception):
    """A tool answered with an error."""


class Server:
    """Raises EOFError or BrokenPipeError once its process has died."""

    def __init__(self, cwd, *arguments):
        self.process = subprocess.Popen(
            [LAUNCHER, "mcp", *arguments], cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)

    def exchange(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        reply = self.process.stdout.readline()
        if not reply.endswith(b"\n"):
            raise EOFError
        return json.loads(reply)

    def request(self, method, **params):
        return self.exchange(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        )

    def blocks(self, tool, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        if result["isError"]:
            raise Refused(result["content"][0]["text"])
        return result["content"]

    def call(self, tool, **arguments):
        return json.loads(self.blocks(tool, **arguments)[0]["text"])

    def append(self, content, **arguments):
        defaults = {"source_harness": "cursor", "skill_action": "python::cart"}
        return self.call("append_node", content=content, **defaults | arguments)

    def search(self, query, **arguments):
        return self.call("search_nodes", query=query, **arguments)["results"]


def command(cwd, *arguments, check=True):
    done = subprocess.run([LAUNCHER, *arguments], cwd=cwd, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0 or not check, done.stderr
    return done


def event(number, topic="python::cart", *, days=1, **fields):
    made = Event(
        f"evt_{number:026}", int(now() - days * DAY), f"Lesson {number} on {topic}.", topic, "cursor"
    )
    return made._replace(**fields)


def log_events(root, *events):
    (root / LOG).parent.mkdir(parents=True, exist_ok=True)
    with (root / LOG).open("a", encoding="utf-8") as file:
        file.writelines(map(event_line, events))
