"""Sends the backlog as a Message Batch, and hands a later run the answers as if it had just asked."""

from dataclasses import dataclass, field

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._memory import digest
from dreamhooks.core._redact import redact
from dreamhooks.dreamer._budget import BudgetMeter
from dreamhooks.models._batches import DISCOUNT, BatchingBackend
from dreamhooks.models._protocol import NO_USAGE, Backend, ModelError, Reply, Request
from dreamhooks.store._batches import Sent, drop_sent, put_sent, sent_requests
from dreamhooks.store._database import Database, transaction


class Deferred(DreamhooksError):
    def __init__(self) -> None:
        super().__init__(
            "A Message Batch has them, at half price.",
            "It is ready within a day. A later dream collects it: unattended, if you gave consent.",
        )


class BatchDesk:
    """One task's dealings with batches in one run. Only `counter` is used from other threads."""

    def __init__(self, db: Database, backend: BatchingBackend, meter: BudgetMeter) -> None:
        self._db = db
        self._backend = backend
        self.meter = meter
        self.sent = {sent.key: sent for sent in sent_requests(db)}
        self.outgoing: dict[str, tuple[Request, int]] = {}
        self.used: list[str] = []

    def collect(self) -> None:
        for batch in {sent.batch for sent in self.sent.values() if sent.answer is None}:
            results = self._backend.collect(batch)
            if results is not None:
                with transaction(self._db):
                    for sent in [each for each in self.sent.values() if each.batch == batch]:
                        self._file(sent, results.get(sent.key))

    def send(self) -> None:
        """Forgets the answers that were used, and submits what was set aside."""
        for key in self.used:
            drop_sent(self._db, key)
        if not self.outgoing:
            return
        try:
            batch = self._backend.submit({key: request for key, (request, _) in self.outgoing.items()})
        except ModelError as error:
            if error.usage:
                self.withdraw()
            raise
        with transaction(self._db):
            for key, (request, receipt) in self.outgoing.items():
                put_sent(self._db, Sent(key, batch, receipt, request.model))

    def withdraw(self) -> None:
        """Gives back what was reserved for requests that will not leave."""
        for request, receipt in self.outgoing.values():
            self.meter.settle(receipt, request.model, NO_USAGE)
        self.outgoing.clear()

    def _file(self, sent: Sent, result: Reply | ModelError | None) -> None:
        if result and result.usage:
            self.meter.settle(sent.receipt, sent.model, result.usage)
        if isinstance(result, Reply):
            self.sent[sent.key] = sent._replace(answer=redact(result.text))
            put_sent(self._db, self.sent[sent.key])
        else:
            self.sent[sent.key] = sent._replace(answer="")  # asked directly, where its failure has a name
            drop_sent(self._db, sent.key)


@dataclass
class Counter:
    """Stands before the back end for one job: it answers from the desk, or defers, or lets the request pass."""

    desk: BatchDesk
    may_defer: bool
    _keys: list[str] = field(default_factory=list)

    def intercept(self, request: Request, tokens: int, dollars: float) -> str | None:
        key = digest(request.instructions, request.material)  # a paid answer outlives a change of model
        self._keys.append(key)
        if sent := self.desk.sent.get(key):
            if sent.answer is None:
                raise Deferred
            self.desk.used.append(key)
            return sent.answer or None
        if not self.may_defer or len(self._keys) > 1:  # a repair does not wait another day
            return None
        if key not in self.desk.outgoing:
            self.desk.outgoing[key] = (request, self.desk.meter.reserve(tokens, dollars * DISCOUNT))
        raise Deferred


def open_desk(db: Database, backend: Backend, meter: BudgetMeter) -> BatchDesk | None:
    return BatchDesk(db, backend, meter) if isinstance(backend, BatchingBackend) else None
