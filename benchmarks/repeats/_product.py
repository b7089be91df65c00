"""The product as its users have it: a launcher and hooks, in a home and a repository of their own."""

import fcntl
import json
import os
import re
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.repeats._history import Json


def rfc3339(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


class Product:
    def __init__(self, checkout: Path, work: Path, repository: Path, api_url: str) -> None:
        self.project = work / "project"
        self.state = work / "state"
        self.transcripts = work / "home/.claude/projects" / re.sub(r"[\W_]", "-", str(self.project))
        self.now = 0.0
        self._launcher = checkout / "scripts/dreamhooks"
        self._hooks = json.loads((checkout / "hooks/hooks.json").read_bytes())["hooks"]
        self._commit = ""
        for folder in (self.project, self.transcripts, work / "bin"):
            folder.mkdir(parents=True, exist_ok=True)
        (work / "bin/claude").write_text("#!/bin/sh\nexit 127\n")  # never the caller's own client
        (work / "bin/claude").chmod(0o755)
        self._environment = {
            "PATH": os.pathsep.join([str(work / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]),
            "HOME": str(work / "home"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "ANTHROPIC_BASE_URL": api_url,
            "CLAUDE_PLUGIN_ROOT": str(checkout),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "DREAMHOOKS_API_KEY": "stand-in",
            "DREAMHOOKS_HOME": str(self.state),
            "DREAMHOOKS_ENVIRONMENT": sysconfig.get_path("purelib"),
        }
        # It borrows the objects and none of the refs, so no later commit can be found.
        self._tip, objects = self.git(
            "-C", str(repository), "rev-parse", "HEAD", "--path-format=absolute", "--git-path", "objects"
        ).splitlines()
        self.git("init", "--quiet", "--initial-branch=main")
        (self.project / ".git/objects/info/alternates").write_text(objects + "\n")

    def git(self, *arguments: str, check: bool = True) -> str:
        done = subprocess.run(
            ["git", *arguments], cwd=self.project, env=self._environment, capture_output=True
        )
        if check and done.returncode:
            sys.exit(f"git {' '.join(arguments)}: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace").strip()

    def commit_at(self, at: float) -> str:
        """The main line's last commit by then, or its first."""
        before = self.git("rev-list", "-1", "--first-parent", f"--before={rfc3339(at)}", self._tip)
        return before or self.git("rev-list", "--first-parent", "--max-parents=0", self._tip)

    def check_out(self) -> None:
        if (commit := self.commit_at(self.now)) != self._commit:
            self.git("checkout", "--quiet", "--force", "-B", "main", commit)
            self._commit = commit

    def lift_limits(self) -> None:
        """The budget would hide what a dream costs, and answers written one by one are slow."""
        limits = {"budget.daily_tokens": "1000000000", "budget.daily_dollars": "100000"}
        limits |= {f"tasks.{each['task']}.timeout_minutes": "1440" for each in self.ask("schedule")["tasks"]}
        for key, value in limits.items():
            self.ask("config", "set", key, value)

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        return self._start([str(self._launcher), *arguments, "--json"])

    def ask(self, *arguments: str) -> Json:
        command = self.start(*arguments)
        output, errors = command.communicate()
        if command.returncode:
            sys.exit(f"dreamhooks {' '.join(arguments)}: {output}{errors}")
        return json.loads(output)

    def hook(self, name: str, session: str, fields: Json) -> str:
        """What the plugin's hooks for this event give the agent to read."""
        payload = fields | {"hook_event_name": name, "session_id": session, "cwd": str(self.project)}
        payload["transcript_path"] = str(self.transcripts / f"{session}.jsonl")
        subject = fields.get("tool_name") or fields.get("source", "")
        said = []
        for group in self._hooks.get(name, []):
            for hook in group["hooks"] if re.search(group.get("matcher", ""), subject) else []:
                output, _ = self._start(["sh", "-c", hook["command"]]).communicate(json.dumps(payload))
                answer = json.loads(output or "{}").get("hookSpecificOutput", {})
                said.append(answer.get("additionalContext", ""))
                if answer.get("permissionDecision") == "deny":
                    said.append(answer["permissionDecisionReason"])
        return "\n".join(filter(None, said))

    @contextmanager
    def without_background_runs(self) -> Iterator[None]:
        """They would race the next hook, and no two passes would agree."""
        folder = Path(self.ask("status")["store"]).parent
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with (folder / "background.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _start(self, command: list[str]) -> "subprocess.Popen[str]":
        pipe, environment = subprocess.PIPE, self._environment | {"DREAMHOOKS_NOW": rfc3339(self.now)}
        return subprocess.Popen(
            command, cwd=self.project, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8"
        )
