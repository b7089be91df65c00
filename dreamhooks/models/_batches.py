"""What a back end offers if it can take many requests at half price and answer within a day."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from dreamhooks.models._protocol import ModelError, Reply, Request

DISCOUNT = 0.5


@runtime_checkable
class BatchingBackend(Protocol):
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Send the requests under their keys, and return the batch's id."""

    def collect(self, batch: str) -> dict[str, Reply | ModelError] | None:
        """The results by key, or None while it is being worked. A batch that is gone has no results."""
