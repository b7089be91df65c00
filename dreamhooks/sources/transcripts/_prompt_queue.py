"""Follows the client's queue of prompts, which in older versions is the only trace of one typed mid-turn."""

from dreamhooks.sources.transcripts._lines import Record
from dreamhooks.sources.transcripts._records import text_of


class PromptQueue:
    def __init__(self) -> None:
        self.delivered: list[tuple[Record, int]] = []
        self._waiting: list[Record] = []
        self._recorded: set[str] = set()

    def changed(self, record: Record, line: int) -> None:
        """A "remove" hands a prompt over mid-turn. After a "dequeue" it gets a record of its own."""
        operation = record.get("operation")
        if operation == "enqueue":
            self._waiting.append(record)
        elif operation == "popAll":  # taken back for editing
            self._waiting.clear()
        elif operation in ("remove", "dequeue") and self._waiting:
            named = (
                at for at, old in enumerate(self._waiting) if old.get("content") == record.get("content")
            )
            prompt = self._waiting.pop(next(named, 0))
            if operation == "remove":
                self.delivered.append((prompt, line))

    def recorded(self, content: object) -> None:
        """Newer clients write an attachment as well, and that is the copy to keep."""
        self._recorded.add(text_of(content).strip())

    def take_unrecorded(self) -> list[tuple[Record, int]]:
        delivered, self.delivered = self.delivered, []
        return [
            (prompt, line)
            for prompt, line in delivered
            # Tags and JSON are notices from background tasks.
            if not (text := text_of(prompt.get("content")).strip()).startswith(
                ("{", "/", "<task", "<bash", "<agent")
            )
            and text not in self._recorded
        ]
