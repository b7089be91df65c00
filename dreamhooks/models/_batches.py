"""What a back end offers if it can take many requests at half price and answer within a day."""

import json
from collections.abc import Mapping, Set
from typing import Protocol, runtime_checkable

from dreamhooks.models._protocol import ModelError, Reply, Request

DISCOUNT = 0.5
# The API takes 100,000 requests or 256 MB. These upload within a call's time.
MOST_REQUESTS = 10_000
MOST_BYTES = 50_000_000

Results = dict[str, Reply | ModelError]


@runtime_checkable
class BatchingBackend(Protocol):
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Send the requests under their keys, and return the batch's id.

        An error whose usage is None leaves open whether the batch exists.
        """

    def collect(self, batch: str) -> Results | None:
        """The results by key, or None while it is being worked. A batch that is gone has no results."""

    def recover(self, keys: Set[str], sent_at: float) -> Results | None:
        """`collect` for a batch whose id never came back."""


def wire_size(request: Request) -> int:
    return len(json.dumps([request.instructions, request.material, request.schema]))
