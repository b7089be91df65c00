"""Types into the interactive client over a pseudo-terminal.

The screen is redrawn in pieces, so progress is read from hooks of our own and from the transcript.
"""

import json
import os
import re
import select
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE = 120  # seconds; only a failing test waits this long
_WATCHED = ("SessionStart", "UserPromptSubmit", "StopFailure")
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b.")


class Session:
    def __init__(self, cwd, args):
        self._cwd = cwd
        self._args = args
        self._notes = Path(tempfile.mkdtemp(dir=os.environ["TMPDIR"]))
        self._output = b""

    def __enter__(self):
        import termios

        self._terminal, child_end = os.openpty()
        termios.tcsetwinsize(child_end, (50, 200))
        self._process = subprocess.Popen(
            ["claude", "--settings", json.dumps({"hooks": self._watching_hooks()}), *self._args],
            cwd=self._cwd,
            env=os.environ | {"TERM": "xterm-256color"},
            stdin=child_end,
            stdout=child_end,
            stderr=child_end,
            start_new_session=True,
        )
        os.close(child_end)
        try:
            self.wait_until(lambda: self._events("SessionStart") and self.shows("❯"), "the prompt")
        except BaseException:
            self._close()
            raise
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self._submit("/exit", lambda: self._process.poll() is not None)
        finally:
            self._close()

    @property
    def transcript(self):
        return Path(self._events("SessionStart")[-1]["transcript_path"])

    @property
    def screen(self):
        """Everything drawn so far, without the control sequences."""
        return _CONTROL.sub(" ", self._output.decode(errors="replace"))

    def shows(self, text):
        return "".join(text.split()) in "".join(self.screen.split())

    def type(self, text):
        """Send one line, a prompt or a plugin's command, and wait until its turn and hooks have finished."""
        prompts, turns = len(self._events("UserPromptSubmit")), self._finished_turns()
        self._submit(text, lambda: len(self._events("UserPromptSubmit")) > prompts)
        self.wait_until(lambda: self._finished_turns() > turns, f"the answer to {text!r}")

    def command(self, text, until):
        """Send a command that starts no turn, and wait until the screen shows those words."""
        self._submit(text, lambda: self.shows(until))

    def wait_until(self, condition, what):
        if not self._holds_within(PATIENCE, condition):
            raise AssertionError(f"Never saw {what}. The screen ends:\n{self.screen[-3000:]}")

    def _submit(self, text, accepted):
        drawn = len(self._output)
        os.write(self._terminal, text.encode())
        self.wait_until(lambda: len(self._output) > drawn, "the typed text")
        self._holds_within(1, lambda: not self._read(0.1))
        # An Enter that a busy client reads together with the text is not a submission, so repeat it.
        for _ in range(PATIENCE // 3):
            if self._process.poll() is None:
                os.write(self._terminal, b"\r")
            if self._holds_within(3, accepted):
                return
        raise AssertionError(f"The client did not take {text!r}. The screen ends:\n{self.screen[-3000:]}")

    def _holds_within(self, seconds, condition):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self._process.poll() is None:
            if condition():
                return True
            self._read(0.05)
        return bool(condition())

    def _read(self, seconds):
        if not select.select([self._terminal], [], [], seconds)[0]:
            return False
        try:
            drawn = os.read(self._terminal, 65_536)
        except OSError:  # the client has exited
            return False
        self._output += drawn
        return bool(drawn)

    def _watching_hooks(self):
        def note(event):
            return {"type": "command", "command": f"(cat; echo) >> {shlex.quote(str(self._notes / event))}"}

        return {event: [{"hooks": [note(event)]}] for event in _WATCHED}

    def _events(self, event):
        return _records(self._notes / event)

    def _finished_turns(self):
        ended = [record for record in _records(self.transcript) if record.get("subtype") == "turn_duration"]
        return len(ended) + len(self._events("StopFailure"))

    def _close(self):
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._terminal)


def _records(path):
    """The finished lines of a JSON Lines file that is still being written."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines if line]
