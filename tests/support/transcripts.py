"""Builds transcripts shaped like the ones Claude Code writes."""

import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Session:
    """One conversation. Every step adds its records, a second apart, and returns the session."""

    def __init__(self, cwd, session_id=None, start="2026-03-01T09:00:00Z", entrypoint="cli"):
        self.cwd = str(cwd)
        self.session_id = session_id or str(uuid.uuid4())
        self.entrypoint = entrypoint
        self.records = []
        self.prompt_id = ""
        self._start = datetime.fromisoformat(start).astimezone(UTC)

    def user(self, text):
        self.prompt_id = str(uuid.uuid4())
        if self.entrypoint == "sdk-cli":
            return self._user(text, promptSource="sdk")
        return self._user(text, origin={"kind": "human"}, promptSource="typed")

    def command(self, name, arguments=""):
        """A slash command, such as command("dreamhooks:dream", "status")."""
        self.prompt_id = str(uuid.uuid4())
        tags = f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
        return self._user(f"{tags}\n<command-args>{arguments}</command-args>", origin={"kind": "human"})

    def queued(self, text):
        """A prompt typed while the agent was working."""
        prompt = {"type": "queued_command", "prompt": text, "commandMode": "prompt"}
        return self.record("attachment", attachment={**prompt, "origin": {"kind": "human"}})

    def interrupt(self):
        return self._user([{"type": "text", "text": "[Request interrupted by user]"}])

    def agent(self, text):
        return self._assistant({"type": "text", "text": text})

    def tool(self, name, arguments, output="", failed=False, **fields):
        """A tool call and its result. `fields` go on the result's record."""
        call = f"toolu_{uuid.uuid4().hex[:24]}"
        self._assistant({"type": "tool_use", "id": call, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self._user([result], **{"toolUseResult": output, **fields})

    def bash(self, command, output="", failed=False):
        if failed and not output.startswith("Exit code"):
            output = f"Exit code 1\n{output}"
        return self.tool("Bash", {"command": command}, output, failed)

    def denied(self, command, comment=""):
        fields = {"toolDenialKind": "user-rejected"}
        output = f"{REFUSAL} STOP what you are doing and wait for the user to tell you how to proceed."
        if comment:
            fields["userFeedback"] = comment
            output = f"{REFUSAL} To tell you how to proceed, the user said:\n{comment}"
        return self.tool("Bash", {"command": command}, output, failed=True, **fields)

    def record(self, kind, **fields):
        """Any record, in the usual envelope."""
        instant = self._start + timedelta(seconds=len(self.records))
        self.records.append(
            {
                "parentUuid": self.records[-1]["uuid"] if self.records else None,
                "isSidechain": False,
                "type": kind,
                "uuid": str(uuid.uuid4()),
                "timestamp": instant.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
                "entrypoint": self.entrypoint,
                "cwd": self.cwd,
                "sessionId": self.session_id,
                "version": "2.1.358",
                **fields,
            }
        )
        return self

    def fork(self):
        """A new session that begins with copies of this one's records."""
        fork = Session(self.cwd, start=self._start.isoformat(), entrypoint=self.entrypoint)
        fork.records = [{**record, "sessionId": fork.session_id} for record in self.records]
        return fork

    def to_bytes(self):
        lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in self.records)
        return "".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace")

    def write(self, folder=None):
        """Write the transcript, by default where the client would, and return its path."""
        folder = Path(folder) if folder else project_folder(self.cwd)
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.session_id}.jsonl"
        path.write_bytes(self.to_bytes())
        return path

    def _user(self, content, **fields):
        message = {"role": "user", "content": content}
        return self.record("user", promptId=self.prompt_id, message=message, **fields)

    def _assistant(self, block):
        message = {"id": f"msg_{uuid.uuid4().hex[:24]}", "role": "assistant", "content": [block]}
        return self.record("assistant", message=message)


def project_folder(cwd):
    client = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    units = os.path.realpath(cwd).encode("utf-16-le")
    name = "".join(chr(int.from_bytes(units[at : at + 2], "little")) for at in range(0, len(units), 2))
    return client / "projects" / re.sub(r"[^A-Za-z0-9]", "-", name)
