"""The guards in a live session. This runs before and after every tool call, so it reads one small cache."""

import os

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.project import Project
from dreamhooks._core.tool_names import EDITING_TOOLS, SHELL_TOOLS
from dreamhooks._store.location import (
    USER_WIDE,
    backups_of,
    flag_guards,
    store_path,
    store_signature,
    user_wide_flag,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from dreamhooks._guards.evaluator import Clause, Finding, Trail
    from dreamhooks._guards.steps import Step

    InForce = list[Clause]

_GUARDED_ROWS = "SELECT id, text, checks, kind, status, trust, author, confirmed_at FROM memories WHERE "
_PATIENCE_SECONDS = 0.05  # the last program to close a store locks it for a moment
_SESSIONS_TOLD = 20  # that may be open side by side


class Watch:
    """One project's guards over one session. A `guest` is the project of a folder that the session reaches into."""

    def __init__(self, project: Project, session: str, agent: str = "", *, guest: bool = False) -> None:
        self.problems: list[str] = []
        self._project, self._session, self._agent, self._guest = project, session, agent, guest
        self._clauses = guards_in_force(project, self.problems)
        if not guest and os.access(user_wide_flag("guards"), os.F_OK):
            self._clauses = [*self._clauses, *guards_in_force(USER_WIDE, self.problems)]
        if self._clauses:  # the cache may have been deleted
            flag_guards(project, has_any=True)

    def before_tool(self, tool: str, arguments: "Mapping[str, object]", cwd: str) -> "list[Finding]":
        if not (clauses := self._woken("before", tool, arguments)):
            return []
        from dreamhooks._guards.evaluator import judge

        trail = self._trail()
        return self._fired(judge(clauses, trail, self._steps(tool, arguments, cwd), self._agent), trail, tool)

    def after_tool(self, tool: str, arguments: "Mapping[str, object]", cwd: str, *, failed: bool) -> None:
        if not (clauses := self._woken("afterwards", tool, arguments)):
            return
        from dreamhooks._guards.evaluator import walk

        trail = self._trail()
        findings = walk(clauses, trail, self._steps(tool, arguments, cwd), failed=failed)
        self._save(trail)
        overridden = (each for each in findings if each.state != "kept" and each.clause["mode"] != "remind")
        self._log("overridden", {each.clause["id"]: (0, tool) for each in overridden})

    def at_prompt(self, prompt: str) -> "list[Finding]":
        if not self._clauses:
            return []
        from dreamhooks._guards.evaluator import hear
        from dreamhooks._guards.steps import Checkout, Step

        trail, step = self._trail(), Step("prompt", "", prompt, Checkout(self._project.root))
        return self._fired(hear(self._clauses, trail, step), trail, "prompt")

    def at_finish(self, reply: str) -> "list[Finding]":
        if not (clauses := [clause for clause in self._clauses if "finish" in clause["kinds"]]):
            return []
        from dreamhooks._guards.evaluator import is_only_a_question, judge
        from dreamhooks._guards.steps import Checkout, Step

        trail, step = self._trail(), Step("finish", "", reply, Checkout(self._project.root))
        return (
            [] if is_only_a_question(reply) else self._fired(judge(clauses, trail, [step]), trail, "finish")
        )

    def at_compaction(self) -> None:
        if self._clauses:
            from dreamhooks._guards.evaluator import COMPACTED

            trail = self._trail()
            trail.add([COMPACTED])
            self._save(trail)

    def _woken(self, when: str, tool: str, arguments: "Mapping[str, object]") -> "InForce":
        """The clauses that the call may concern. For most calls there are none, and nothing is parsed."""
        command = str(arguments.get("command")) if tool in SHELL_TOOLS else ""
        names = {"*", tool.lower(), "edit" if tool in EDITING_TOOLS else ""}
        return [
            clause
            for clause in self._clauses
            if not names.isdisjoint(clause[when][0])
            or (command and any(s in command for s in clause[when][1]))
        ]

    def _steps(self, tool: str, arguments: "Mapping[str, object]", cwd: str) -> "list[Step]":
        from dreamhooks._guards.steps import Checkout, steps_of

        steps = steps_of(tool, arguments, cwd, Checkout(self._project.root))
        return [step for step in steps if step.is_inside and step.kind != "tool"] if self._guest else steps

    def _trail(self) -> "Trail":
        from dreamhooks._guards.evaluator import Trail
        from dreamhooks._store.event_log import read_marks

        return Trail(lambda: read_marks(self._project, self._session))

    def _save(self, trail: "Trail") -> bool:
        from dreamhooks._store.event_log import add_marks

        return add_marks(self._project, self._session, trail.added)

    def _fired(self, findings: "list[Finding]", trail: "Trail", moment: str) -> "list[Finding]":
        # A denial that cannot be noted would be given for ever.
        is_noted = self._save(trail)
        fired = [each for each in findings if each.action and (is_noted or not each.clause["speaks_once"])]
        self._log("guard", {f.clause["id"]: (len(f.clause["rule"]), f"{f.action} {moment}") for f in fired})
        return fired

    def _log(self, channel: str, by_memory: dict[str, tuple[int, str]]) -> None:
        if by_memory:
            from dreamhooks._store.deliveries import log_deliveries

            items = [(memory, *rest) for memory, rest in by_memory.items()]
            try:
                log_deliveries(self._project, self._session, channel, items, self._agent)
            except OSError:
                pass  # the guard matters more


def told(findings: "list[Finding]") -> tuple[str, str]:
    """The action and its reason, or two empty strings, which then cost no import."""
    if not findings:
        return "", ""
    from dreamhooks._guards.evaluator import verdict

    return verdict(findings)


def guards_in_force(project: Project, problems: list[str] | None = None) -> "InForce":
    """The guards that are on. If the store cannot be read, `problems` gets the reason."""
    signature = store_signature(project)
    if not signature and not backups_of(store_path(project)):
        return []
    path = project.state_path("cache", "checks")
    guards: InForce
    seen, rows, guards = load_cache(path, "clauses") or (None, [], [])
    if seen == signature:
        return guards
    from dreamhooks._core.errors import StoreBusy, StoreError
    from dreamhooks._store.deliverable import GUARDED
    from dreamhooks._store.hook_connection import peek

    # Most changes of the store leave the guards alone, and wording them anew takes slow imports.
    rows_now = peek(project, lambda db: db.execute(_GUARDED_ROWS + GUARDED).fetchall())
    try:
        guards = guards if rows_now is not None and rows_now == rows else _read_guards(project)
    except StoreError as error:
        # A lock passes. While other trouble lasts nobody could pause a guard, so none may block.
        guards = guards if isinstance(error, StoreBusy) else []
        if problems is not None:
            effect = "Only the guards that were read earlier are checked" if guards else "No guard is checked"
            problems.append(f"{effect}: {error}")
        return guards
    flag_guards(project, has_any=bool(guards))
    save_cache(path, "clauses", (signature, rows_now, guards))
    return guards


def guard_warning(project: Project, session: str, problems: list[str]) -> dict[str, object]:
    """A hook's output that tells the user of `problems`, once in a session. Empty if there is nothing to tell."""
    if not problems:
        return {}
    from dreamhooks._core.errors import spell
    from dreamhooks._core.files import read_small, replace_file

    path, occasion = project.state_path("said", "guards"), f"{session!a} {problems[0]!a}"
    said = read_small(path).splitlines()
    if occasion in said:
        return {}
    try:
        replace_file(path, "\n".join([*said[-_SESSIONS_TOLD:], occasion]).encode(), durable=False)
    except OSError:
        pass  # then it is said at every call, which is better than never
    return {"systemMessage": f"dreamhooks: {spell(problems[0], '/dream')}"}


def _read_guards(project: Project) -> "InForce":
    from dreamhooks._guards.listing import clauses_of, own_guards
    from dreamhooks._store.schema import open_store

    with open_store(project, patience=_PATIENCE_SECONDS) as db:
        guards = own_guards(db)
    return [clause for memory, guard in guards if not guard.paused for clause in clauses_of(memory, guard)]
