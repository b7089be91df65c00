"""Takes an erased session or entry out of one store, with all that was derived from it.

Only the record, the memories and the history have rules of their own. Every other table is found in the
schema and searched, so that a new one needs no code here.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

from dreamhooks._core.change import Change
from dreamhooks._core.check import Check
from dreamhooks._core.memory import FORGOTTEN_MARKER, Memory, count_witnesses, text_key
from dreamhooks._store.database import Database
from dreamhooks._store.memories import delete_memory, put_memory, select_memories
from dreamhooks._store.profile import is_profile, profile_entries
from dreamhooks._store.record import erase_entry, erase_session
from dreamhooks._store.traces import Target, Wording, strings_in
from dreamhooks._text.terms import split_terms

ERASED = "(erased)"
_WITH_OWN_RULES = ("memories", "evidence", "turns", "record", "changes", "proposals")
_WITHOUT_WORDS = ("dropped", "finished_jobs", "sessions", "transcripts", "windows")
_LIVE = ("active", "candidate")


@dataclass
class Scrubbed:
    """What a scrub did to one store.

    The memories are as they are now, except that the erased ones are as they were.
    """

    erased: list[Memory] = field(default_factory=list)
    reworded: list[Memory] = field(default_factory=list)  # others bear them out, in other words
    unquoted: list[Memory] = field(default_factory=list)  # they lost only their quotes
    kept: list[Memory] = field(default_factory=list)  # they hold the words, but those are the user's
    files: set[str] = field(default_factory=set)  # the user's, which a removed change had edited
    runs: set[int] = field(default_factory=set)  # whose history changed
    proposals: int = 0  # open ones that were withdrawn
    batched: int = 0  # requests whose answers will not be collected


class Scrubber:
    """Works inside the caller's transaction. `wording` ends as the words that only the target had."""

    def __init__(self, db: Database, target: Target, texts: Iterable[str]) -> None:
        self._db, self._target = db, target
        self.texts = [*texts]
        self.wording = Wording()
        self.result = Scrubbed()
        self._ids: set[str] = set()  # of the memories whose history may hold its words

    def scrub(self) -> None:
        self._erase_record()
        memories = select_memories(self._db, "ORDER BY number")
        linked = [memory for memory in memories if any(map(self._target.gave, memory.evidence))]
        self._ids = {memory.id for memory in linked}
        self.texts += (item.quote for m in linked for item in m.evidence if self._target.gave(item))
        self.wording.add(self.texts)
        said = Wording(set(self.wording.words))
        self.wording.subtract(self._column("SELECT text FROM turns UNION ALL SELECT text FROM record"))
        echoes = [m for m in memories if m.id not in self._ids and self.wording.shares_phrase(m.text)]
        self.result.kept += (m for m in echoes if m.author != "model" and m.status in _LIVE)
        suspects = [(memory, said) for memory in linked]
        # A model sees many sessions at once, and may take words from one that it does not cite.
        suspects += (
            (memory, Wording(words))
            for memory in echoes
            if memory.author == "model" and not is_profile(memory)
            if (words := self.wording.words_in_phrases(memory.text))
        )
        suspects += _successors([memory for memory, _ in suspects], memories, said)
        self._ids = {memory.id for memory, _ in suspects}
        former = [memory.text for memory, words in suspects if not self._settle(memory, memories, words)]
        self.texts += former
        more = Wording()
        more.add(former)
        more.subtract(self._column("SELECT text FROM turns"))
        self.wording = Wording(self.wording.words | more.words, self.wording.phrases | more.phrases)
        self.wording.subtract(self._column("SELECT text FROM memories UNION ALL SELECT quote FROM evidence"))
        self._scrub_history()
        self._scrub_proposals()
        for table in self._other_tables():
            self._scrub_table(table)

    def _erase_record(self) -> None:
        db, target = self._db, self._target
        turns = db.execute(
            "SELECT text, at FROM turns WHERE session = ? AND (? OR line BETWEEN ? AND ?)",
            (target.source, target.kind == "session", *target.lines),
        ).fetchall()
        self.texts += (text for text, _ in turns)
        if turns:  # a batch's requests are known only by hash, so any since then may hold the turns
            self.result.batched = db.execute(
                "DELETE FROM batched_requests WHERE answer IS NULL AND at >= ?", (min(at for _, at in turns),)
            ).rowcount
        if target.kind == "session":
            erase_session(db, target.name, for_good=True)
        else:
            erase_entry(db, target.name)

    def _settle(self, memory: Memory, memories: Sequence[Memory], said: Wording) -> bool:
        """Whether its text stays."""
        rest = _without(memory, self._target)
        rest = replace(rest, checks=tuple(map(self._without_its_cues, rest.checks)))
        is_cited = rest.evidence != memory.evidence
        if _is_users_wording(memory):
            put_memory(self._db, rest)
            self.result.kept += [rest] if is_cited and memory.status in _LIVE else []
            return True
        text = self._wording_of_others(rest, memories, said) if rest.witnesses or not is_cited else ""
        if text == memory.text:
            put_memory(
                self._db, replace(rest, topic="" if self.wording.shares_word(rest.topic) else rest.topic)
            )
            self.result.unquoted += [rest] if is_cited and memory.status in _LIVE else []
        elif text and memory.status in _LIVE and memory.kind not in ("note", "primer"):
            plain = Memory(memory.id, text, memory.kind, memory.author, memory.created_at, memory.status)
            spoken = (item for item in rest.evidence if item.voice != "code")
            put_memory(self._db, reworded := plain.with_evidence(spoken))
            self.result.reworded.append(reworded)
        else:
            self._erase_memory(memory, for_good=not rest.witnesses or memory.status == "forgotten")
        return text == memory.text

    def _without_its_cues(self, check: Check) -> Check:
        """The check without the cues in the target's words. Other checks are the user's, or hold no prose."""
        if check.when != "prompt":
            return check
        test = {name: filterfalse(self.wording.shares_word, values) for name, values in check.test}
        return Check.of(check.when, check.then, check.made_from, **test)

    def _wording_of_others(self, rest: Memory, memories: Sequence[Memory], said: Wording) -> str:
        """Its text, a merged twin's or the user's quote: the first with no word from the target alone."""
        foreign = Wording(set(said.words))
        foreign.subtract(item.quote for item in rest.evidence if item.voice != "code")
        for source in {item.source for item in rest.evidence}:
            foreign.subtract(self._column("SELECT text FROM turns WHERE session = ?", source))
        twins = (m.text for m in memories if m.status == "merged" and m.replaced_by == rest.id)
        quotes = (item.quote for item in rest.evidence if item.voice == "user")
        return next((text for text in (rest.text, *twins, *quotes) if not foreign.shares_word(text)), "")

    def _erase_memory(self, memory: Memory, *, for_good: bool) -> None:
        """Erases one memory. `for_good` leaves the hash of its text, which also withholds a copy in `.agent/`."""
        is_shared = memory.status == "merged" and bool(memory.home)
        if for_good and (memory.status != "merged" or is_shared):
            marker = f"[forgotten {text_key(memory.text)}]"
            copy = memory.replaced_by if is_shared else ""
            blank = Memory(memory.id, marker, memory.kind, memory.author, memory.created_at, "forgotten")
            put_memory(self._db, replace(blank, replaced_by=copy))
        else:
            delete_memory(self._db, memory.id)
        if (memory.status != "merged" or is_shared) and not FORGOTTEN_MARKER.fullmatch(memory.text):
            self.result.erased.append(memory)

    def _scrub_history(self) -> None:
        db = self._db
        for number, run, outcome, why, body in db.execute(
            "SELECT id, run, outcome, why, body FROM changes"
        ).fetchall():
            change = Change.from_dict(json.loads(body))
            if self._derives(change, body):
                self.result.files.update(file.path for file in change.files if outcome == "applied")
                db.execute("DELETE FROM revisions WHERE change = ?", (number,))
                db.execute("DELETE FROM changes WHERE id = ?", (number,))
            else:
                # A refuted change has lost its source, so any of them may come from the target.
                clean = Change(change.verb, subject=ERASED) if outcome == "refuted" else self._cleaned(change)
                reason = self._remark(why) if outcome == "refuted" else why
                if (clean, reason) == (change, why):
                    continue
                db.execute(
                    "UPDATE changes SET why = ?, body = ? WHERE id = ?", (reason, _body(clean), number)
                )
            self.result.runs.add(run)

    def _scrub_proposals(self) -> None:
        """Scrubs the proposals. Each keeps its key, so that a rejection sticks."""
        for number, state, body in self._db.execute("SELECT number, state, body FROM proposals").fetchall():
            change = Change.from_dict(json.loads(body))
            if self._derives(change, body):
                self.result.proposals += state == "open"
                state, clean = "outdated" if state == "open" else state, Change(change.verb, subject=ERASED)
            else:
                clean = replace(self._cleaned(change), subject=change.subject)
            if clean != change:
                update = "UPDATE proposals SET state = ?, body = ? WHERE number = ?"
                self._db.execute(update, (state, _body(clean), number))

    def _derives(self, change: Change, body: str) -> bool:
        states = [state for edit in change.edits for state in (edit.before, edit.after) if state]
        if any(self._target.gave(item) for state in states for item in state.evidence):
            return True
        # Undoing such a change would bring the words back, even where it does not cite them.
        if any(state.id in self._ids for state in states) or self._target.is_named_in(body):
            return True
        substance = replace(change, reason="")
        return any(map(self.wording.shares_phrase, strings_in(_body(substance))))

    def _cleaned(self, change: Change) -> Change:
        subject = change.subject if change.files else self._remark(change.subject)
        return replace(change, reason=self._remark(change.reason), subject=subject)

    def _remark(self, text: str) -> str:
        return ERASED if self.wording.shares_word(text) else text

    def _scrub_table(self, table: str) -> None:
        """Scrubs one table.

        A row that names or repeats the target goes, and prose that has one of its words is blanked.
        """
        db = self._db
        for row in db.execute(f"SELECT * FROM {table}").fetchall():
            cells = {name: value for name, value in dict(row).items() if isinstance(value, str)}
            same = " AND ".join(f'"{name}" IS ?' for name in dict(row))
            if table not in ("runs", "task_runs") and any(
                self._is_trace(table, cell) for cell in cells.values()
            ):
                db.execute(f"DELETE FROM {table} WHERE {same}", tuple(row))
                continue
            prose = [n for n, cell in cells.items() if _is_prose(n, cell) and self.wording.shares_word(cell)]
            if prose and table == "task_state":  # the task works it out again
                db.execute(f"DELETE FROM task_state WHERE {same}", tuple(row))
                db.execute("DELETE FROM finished_jobs WHERE task = ? AND key = ?", (row["task"], row["key"]))
            elif prose:
                blanks = ", ".join(f"\"{name}\" = '{ERASED}'" for name in prose)
                db.execute(f"UPDATE {table} SET {blanks} WHERE {same}", tuple(row))

    def _is_trace(self, table: str, cell: str) -> bool:
        # A model's answer names no source, and is only asked for again.
        repeats = self.wording.shares_word if table == "batched_requests" else self.wording.shares_phrase
        is_about = any(memory.id == cell for memory in self.result.erased) and table == "task_state"
        return (
            is_about
            or self._target.is_named_in(cell)
            or (" " in cell and any(map(repeats, strings_in(cell))))
        )

    def _other_tables(self) -> list[str]:
        indexes = tuple(self._column("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"))
        return [
            name
            for name in self._column("SELECT name FROM sqlite_master WHERE type = 'table'")
            if name not in (*_WITH_OWN_RULES, *_WITHOUT_WORDS) and not name.startswith(("sqlite_", *indexes))
        ]

    def _column(self, query: str, *values: object) -> Iterator[str]:
        return (text for (text,) in self._db.execute(query, values))


def has_traces(db: Database, target: Target) -> bool:
    """Whether this store read the target, or was given something that cites it."""
    query = """SELECT 1 FROM sessions WHERE id = ?1 UNION ALL SELECT 1 FROM record WHERE source = ?1
               UNION ALL SELECT 1 FROM evidence WHERE source = ?1 OR (lineage = ?1 AND NOT position)
               UNION ALL SELECT 1 FROM changes WHERE instr(body, ?2) OR instr(body, ?3)"""
    names = (target.source, f'"source": {json.dumps(target.source)}', f"session {target.source[:8]}")
    return target.kind != "decision" and db.execute(query, names).fetchone() is not None


def scrub_profile(user: Database, target: Target, texts: Iterable[str]) -> list[Memory]:
    """Returns the entries that cited the target. One stays only if its other quotes account for its words."""
    linked = [entry for entry in profile_entries(user) if any(map(target.gave, entry.evidence))]
    for entry in linked:
        rest, foreign = _without(entry, target), Wording()
        foreign.add([*texts, *(item.quote for item in entry.evidence)])
        foreign.subtract(item.quote for item in rest.evidence)
        if rest.witnesses and not foreign.shares_word(entry.text):
            put_memory(user, rest)
        else:
            delete_memory(user, entry.id)
    return linked


def _successors(
    suspects: Sequence[Memory], memories: Sequence[Memory], said: Wording
) -> list[tuple[Memory, Wording]]:
    """The memories that replaced the suspects, each with the words of `said` that it may have inherited.

    A model writes a successor and its cues from the old text, though it cites only what came later.
    """
    known = {memory.id for memory in suspects}
    others = {memory.id: memory for memory in memories if memory.id not in known}
    inherited: dict[str, Wording] = {}
    for suspect in suspects:
        words, heir, seen = said.words & set(split_terms(suspect.text)), suspect, set()
        while heir.replaced_by in others and heir.replaced_by not in seen:
            heir = others[heir.replaced_by]
            seen.add(heir.id)
            inherited.setdefault(heir.id, Wording()).words |= words
    return [(others[each], wording) for each, wording in inherited.items()]


def _without(memory: Memory, target: Target) -> Memory:
    evidence = tuple(item for item in memory.evidence if not target.gave(item))
    is_demoted = memory.trust == "confirmed" and count_witnesses(evidence) < 2
    return replace(memory, evidence=evidence, trust="observed" if is_demoted else memory.trust)


def _is_users_wording(memory: Memory) -> bool:
    """Whether the user typed it in a command, which leaves a quote with no line."""
    return memory.author == "user" or any(
        item.voice == "user" and not item.position and memory.text.startswith(item.quote)
        for item in memory.evidence
    )


def _is_prose(column: str, cell: str) -> bool:
    is_name = column in ("key", "trigger", "task", "batch")  # the code compares these
    return " " in cell and not is_name and not cell.startswith(("{", "["))


def _body(change: Change) -> str:
    return json.dumps(change.as_dict())
