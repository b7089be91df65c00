"""What is kept of a conversation."""

from dataclasses import dataclass
from typing import Literal

# Only "user" is the person's own words. "paste" is text they pasted; "tool" is a call that failed and its fix.
# A "failure" is one error and its way out. It is only counted: no model reads it, and search does not find it.
Speaker = Literal["user", "paste", "agent", "tool", "failure"]

INTERRUPTED = "Interrupted by the user."  # the text of an "agent" turn


@dataclass(frozen=True, slots=True)
class Turn:
    """One redacted, condensed piece of a transcript."""

    key: str  # stable across reads and forks: the client's uuid, with a suffix if its line gave several
    line: int  # counted from 1
    speaker: Speaker
    text: str
    at: float
    cwd: str = ""
    friction: bool = False
    prompt_id: str = ""
    is_extra: bool = (
        False  # it is stored only along with a new turn that is not, so it never causes a request
    )
