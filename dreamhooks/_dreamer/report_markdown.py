"""A report as the Markdown file that each run leaves."""

import re
from collections import Counter
from collections.abc import Iterator

from dreamhooks._core.change import Change
from dreamhooks._core.clock import rfc3339
from dreamhooks._core.files import replace_file
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._dreamer.report import Report, report_path
from dreamhooks._models.prices import who_pays
from dreamhooks._store.ledger import LedgerEntry

_PROPOSAL_HEADINGS = {
    "corrected": "Proposed corrections",
    "replaced": "Proposed corrections",
    "added": "Proposed new entries",
    "learned": "Proposed new entries",
    "merged": "Proposed merges and drops",
    "dropped": "Proposed merges and drops",
    "archived": "Proposed merges and drops",
}


def save_report(project: Project, report: Report, *, durable: bool) -> None:
    content = as_markdown(report).encode("utf-8", "replace")
    replace_file(report_path(project, report.run.id), content, durable=durable)


def as_markdown(report: Report) -> str:
    run, spent = report.run, report.spent
    sections: dict[str, list[str]] = {
        "Work": list(_work(report)),
        "Notes": [line for entry in report.having("noted") for line in _entry(entry, entry.task)],
        "Applied": list(_applied(report)),
    }
    for entry in report.having("proposed"):
        heading = _PROPOSAL_HEADINGS.get(entry.change.verb, "Other proposals")
        sections.setdefault(heading, []).extend(_entry(entry, f"Proposal {entry.why}"))
    sections["Refuted"] = [
        f"- **{entry.task}**: {_text(entry.change.summary)}".rstrip() + f"\n  - Why: {_text(entry.why)}"
        for entry in report.having("refuted")
    ]
    payer = f", {who_pays(report.payer)}" if report.payer and spent.calls else ""
    sections["Cost"] = [
        f"{counted(spent.calls, 'call')}, {spent.tokens:,} tokens, ${spent.dollars:.4f} at list price{payer}."
    ]
    lines = [
        f"# Run {run.id}: {_text(run.trigger)}",
        "",
        f"Started {rfc3339(run.started_at)}; {run.state}. {run.problem}".strip(),
    ]
    for heading, body in sections.items():
        lines += ["", f"## {heading}", "", *body] if body else []
    return "\n".join(lines) + "\n"


def _work(report: Report) -> Iterator[str]:
    if report.tasks:
        yield "| Task | State | Read | Still pending | Why |"
        yield "|---|---|---|---|---|"
    for task in report.tasks:
        reason = task.reason.replace("|", "\\|")
        read = task.covered or ("nothing" if task.waiting else "nothing new")
        yield f"| {task.task} | {task.state} | {read} | {task.waiting} | {reason} |"
    if report.tasks and report.backlog.sessions:
        backlog = report.backlog
        yield f"\nBacklog: {counted(backlog.sessions, 'session')}, about {backlog.estimated_tokens:,} tokens."


def _applied(report: Report) -> Iterator[str]:
    news = report.news()
    for entry in news:
        yield from _entry(entry, entry.change.verb.capitalize())
    shown = set(map(id, news))
    rest = [entry for entry in report.having("applied") if id(entry) not in shown]
    for entry in rest:
        if entry.change.reason and entry.change.verb in ("dropped", "withdrawn", "replaced"):
            yield f"- **Not kept**: {_text(entry.change.summary)}\n  - Why: {_text(entry.change.reason)}"
    if rest:
        counts = Counter(entry.change.deed for entry in rest)
        yield f"- Bookkeeping: {', '.join(f'{deed} ({count})' for deed, count in counts.items())}."


def _entry(entry: LedgerEntry, label: str) -> Iterator[str]:
    change = entry.change
    memory = f" `{change.edits[0].memory.id}`" if change.edits else ""
    yield f"- **{label}**{memory}: {_text(change.summary or change.reason)}"
    yield from (f"  - {line}" for line in _details(change))


def _details(change: Change) -> Iterator[str]:
    for number, edit in enumerate(change.edits):
        if edit.before and edit.after and edit.before.text != edit.after.text:
            yield f"Old: {_text(edit.before.text)}"
        elif number and edit.is_visible:
            yield f"Now {edit.memory.status if edit.after else 'removed'}: {_text(edit.memory.text)}"
    if change.summary and change.reason:
        yield f"Why: {_text(change.reason)}"
    for file in change.files:
        yield f"File: {_text(file.path)}"
    sources = [(citation.source, citation.quote) for citation in change.citations]
    if not sources and change.edits:
        sources = [
            (f"{item.source[:8]} line {item.position}", item.quote)
            for item in change.edits[0].memory.evidence[-3:]
            if item.position
        ]
    for source, quote in sources:
        yield f"Source, {_text(source)}: “{_text(quote)}”"


def _text(text: str) -> str:
    """One line, in which no tag or image can come alive in a Markdown viewer."""
    pieces = re.split(r"(`[^`]+`)", " ".join(text.split()))
    return "".join(
        piece if index % 2 else re.sub(r"(<|!(?=\[))", r"\\\1", piece) for index, piece in enumerate(pieces)
    )
