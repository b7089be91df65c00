"""Sends the backlog as a Message Batch, and hands a later run the answers as if it had just asked."""

from collections.abc import Iterable
from dataclasses import dataclass

from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import digest
from dreamhooks._core.secrets.redact import without_secrets
from dreamhooks._dreamer.budget import BudgetMeter
from dreamhooks._models.protocol import (
    DISCOUNT,
    MOST_BYTES,
    MOST_REQUESTS,
    NO_USAGE,
    Backend,
    BatchingBackend,
    ModelError,
    Reply,
    Request,
    Results,
    Usage,
    wire_size,
)
from dreamhooks._store.batches import Batched, batched_requests, drop_batched, put_batched
from dreamhooks._store.database import Database, transaction

# Begins the name that a batch has until the server's reply gives its id.
_UNCONFIRMED = "unconfirmed "
_ARRIVAL_SECONDS = 600  # until then, an unconfirmed batch that the server does not list may be on its way


class Deferred(DreamhooksError):
    def __init__(self) -> None:
        super().__init__(
            "A Message Batch has them, at half price.",
            "It is ready within a day. A later dream collects it: unattended, if you gave consent.",
        )


class BatchDesk:
    """One task's dealings with batches in one run. Only `answer` and `defer` are called from other threads."""

    def __init__(self, db: Database, backend: BatchingBackend, meter: BudgetMeter) -> None:
        self._db = db
        self._backend = backend
        self._meter = meter
        self._batched = {each.key: each for each in batched_requests(db)}
        self._outgoing: dict[str, tuple[Request, int]] = {}
        self._outgoing_bytes = 0
        self._used: list[str] = []

    def collect(self) -> None:
        for batch in {each.batch for each in self._batched.values() if each.answer is None}:
            members = [each for each in self._batched.values() if each.batch == batch]
            if batch.startswith(_UNCONFIRMED):
                self._recover(members)
            elif (results := self._backend.collect(batch)) is not None:
                self._file(members, results)

    def answer(self, request: Request) -> str | None:
        """The batch's answer: None if no batch has the request, and "" if one failed to answer it."""
        if not (batched := self._batched.get(_key(request))):
            return None
        if batched.answer is None:
            raise Deferred
        self._used.append(batched.key)
        return batched.answer

    def defer(self, request: Request, worst: Usage) -> None:
        """Adds a request to this run's batch. What does not fit in this run's batch waits for the next run's."""
        key, size = _key(request), wire_size(request)
        has_room = len(self._outgoing) < MOST_REQUESTS and self._outgoing_bytes + size <= MOST_BYTES
        if has_room and key not in self._outgoing:
            self._outgoing[key] = (request, self._meter.reserve(worst.tokens, worst.dollars * DISCOUNT))
            self._outgoing_bytes += size

    def send(self) -> None:
        """Forgets the answers that were used, and submits what was deferred."""
        self._drop(self._used)
        if not self._outgoing:
            return
        try:
            self._meter.require_leave()  # the batch was filled a while ago
        except DreamhooksError:
            self.withdraw()
            raise
        # Noted first: the API takes no idempotency key, so a batch whose reply is lost must be looked for.
        self._save_outgoing(_UNCONFIRMED + digest(*self._outgoing))
        try:
            batch = self._backend.submit({key: request for key, (request, _) in self._outgoing.items()})
        except ModelError as error:
            if error.usage is not None:  # it was certainly not accepted
                self._drop(self._outgoing)
                self.withdraw()
            raise
        self._save_outgoing(batch)

    def withdraw(self) -> None:
        """Gives back what was reserved for requests that will not leave."""
        for request, receipt in self._outgoing.values():
            self._meter.settle(receipt, request.model, NO_USAGE)
        self._outgoing.clear()

    def _recover(self, members: list[Batched]) -> None:
        keys, sent_at = {each.key for each in members}, members[0].at
        results = self._backend.recover(keys, sent_at)
        if results:
            self._file(members, results)
        elif results is not None and abs(now() - sent_at) > _ARRIVAL_SECONDS:
            self._drop(keys)  # they go out again; their receipts stay at the worst case, as after a timeout

    def _file(self, members: list[Batched], results: Results) -> None:
        with transaction(self._db):
            for each in members:
                result = results.get(each.key)
                # The request is gone, so a count that cannot be true leaves the worst case standing.
                is_counted = (
                    not isinstance(result, Reply)
                    or min(result.usage.input_tokens, result.usage.output_tokens) > 1
                )
                if result and result.usage and is_counted:
                    self._meter.settle(each.receipt, each.model, result.usage)
                if isinstance(result, Reply):
                    self._batched[each.key] = each._replace(at=now(), answer=without_secrets(result.text))
                    put_batched(self._db, self._batched[each.key])
                else:  # it is asked directly, where its failure has a name
                    self._batched[each.key] = each._replace(answer="")
                    drop_batched(self._db, each.key)

    def _save_outgoing(self, batch: str) -> None:
        with transaction(self._db):
            for key, (request, receipt) in self._outgoing.items():
                put_batched(self._db, Batched(key, batch, receipt, request.model, now()))

    def _drop(self, keys: Iterable[str]) -> None:
        with transaction(self._db):
            for key in keys:
                drop_batched(self._db, key)
                self._batched.pop(key, None)


@dataclass
class Interceptor:
    """Stands before the back end for one job: it answers from the desk, or defers, or lets the request pass."""

    desk: BatchDesk
    may_defer: bool

    def __call__(self, request: Request, worst: Usage) -> str | None:
        may_defer, self.may_defer = self.may_defer, False  # a repair does not wait another day
        answer = self.desk.answer(request)
        if answer is None and may_defer:
            self.desk.defer(request, worst)
            raise Deferred
        return answer


def open_desk(db: Database, backend: Backend, meter: BudgetMeter) -> BatchDesk | None:
    return BatchDesk(db, backend, meter) if isinstance(backend, BatchingBackend) else None


def _key(request: Request) -> str:
    return digest(request.instructions, request.material)  # a paid answer outlives a change of model
