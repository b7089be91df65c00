"""What waits for a model, and about what it will cost. Light enough for `status`."""

from dataclasses import dataclass

from dreamhooks._models.prices import dollars
from dreamhooks._store.conversations import Window

# What a window costs beyond its own text: the instructions, the answer and its share of the later steps.
_OVERHEAD_TOKENS = 2_200
_ANSWER_TOKENS = 600  # the part of that overhead which is priced as output


@dataclass(frozen=True)
class Waiting:
    sessions: int
    windows: int
    estimated_tokens: int

    @classmethod
    def of(cls, windows: list[Window]) -> "Waiting":
        tokens = sum(window.tokens + _OVERHEAD_TOKENS for window in windows)
        return cls(len({window.session.id for window in windows}), len(windows), round(tokens, -2))

    def dollars(self, model: str) -> float:
        """The estimated list price, taken call by call, since one long prompt would be dearer."""
        if not self.windows:
            return 0.0
        return self.windows * dollars(
            model, self.estimated_tokens // self.windows - _ANSWER_TOKENS, _ANSWER_TOKENS
        )
