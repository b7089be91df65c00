"""Every setting, with its default. The type of the default is the type of the setting."""


class Setting:
    def __init__(
        self,
        default: object,
        meaning: str,
        *,
        within: tuple[float, float] | None = None,
        choices: tuple[str, ...] = (),
        per_project: bool = True,
        guarded: bool = False,
    ) -> None:
        self.default = default
        self.meaning = meaning
        self.within = within
        self.choices = choices
        self.per_project = per_project
        self.guarded = guarded  # it decides what is spent or approved, so an agent may not change it


SETTINGS = {
    "backend": Setting("auto", "Who answers: auto, api, claude, local or none.", guarded=True),
    "model": Setting("", "The model for every task. Empty means the back end's default.", guarded=True),
    "fallback_models": Setting([], "Models to try when that one is unknown or overloaded.", guarded=True),
    "api_key_file": Setting("", "A file that holds an Anthropic API key for dreamhooks.", guarded=True),
    "api_url": Setting(
        "", "The server that dreamhooks' own key is for. Empty means Anthropic's.", guarded=True
    ),
    "route": Setting("", "A route, as `status` names it, that may carry any session's words.", guarded=True),
    "local.url": Setting("", "An OpenAI-style server, such as http://127.0.0.1:11434.", guarded=True),
    "local.model": Setting("", "The model to ask on that server.", guarded=True),
    "consent": Setting(False, "Let dreams call the model when nobody typed a command.", guarded=True),
    "batches": Setting(False, "With `api`, send the backlog as a Message Batch at half price.", guarded=True),
    "budget.daily_tokens": Setting(
        500_000, "Tokens a day, over all projects.", within=(0, 10**10), per_project=False, guarded=True
    ),
    "budget.daily_dollars": Setting(
        1.0,
        "Dollars a day at list price, over all projects.",
        within=(0, 10**5),
        per_project=False,
        guarded=True,
    ),
    "review_everything": Setting(False, "Propose every change instead of applying it.", guarded=True),
    "dream.deadline_seconds": Setting(240, "How long a slash command may work.", within=(5, 600)),
    "dream.sessions": Setting(
        20, "Sessions that one dream gives the model.", within=(1, 100_000), guarded=True
    ),
    "quiet": Setting(False, "Show no line about briefs, recalls, guards or dreams. Faults are still shown."),
    "brief.max_bytes": Setting(6144, "The size of the brief. 0 means the client's cap.", within=(0, 100_000)),
    "brief.personal": Setting(False, "Put .agent/personal/PREFERENCES.md in the brief.", guarded=True),
    "recall.prompts": Setting(
        True, "Add what a prompt strongly matches, and what you have just said elsewhere."
    ),
    "recall.files": Setting(True, "Give a file's gotchas when it is first read or edited."),
    "recall.fixes": Setting(True, "Give the fix that worked before when a command fails."),
    "recall.subagents": Setting(True, "Start subagents with the standing rules."),
    "recall.session_chars": Setting(
        12_000, "Characters that those four may add between compactions.", within=(0, 1_000_000)
    ),
    "recall.unfinished": Setting(True, "Tell a new session what the last one on its branch left unfinished."),
    "record.max_megabytes": Setting(
        100,
        "About how much disk the record may take. The oldest goes first.",
        within=(1, 10_000),
        guarded=True,
    ),
    "record.retention_days": Setting(
        0, "How long conversations and commits are kept. 0 means no limit.", within=(0, 36_500), guarded=True
    ),
    "inject_docs": Setting(True, "Put ARCHITECTURE.md and STRUCTURE.md, or their outlines, in the brief."),
    "mural.enabled": Setting(False, "Keep a picture of the memories that the brief has no room for."),
    "search.salience": Setting("boost", "A bounded boost, or dreamd's formula.", choices=("boost", "dreamd")),
    "search.semantic": Setting(
        False, "Also rank by meaning, with a small local model that is downloaded once."
    ),
    "search.model_dir": Setting("", "A folder that holds that model, instead of the download."),
    "transcripts.include_headless": Setting(
        False, "Also mine sessions run with `claude -p` or the Python SDK."
    ),
    "transcripts.codex": Setting(
        False, "Also mine Codex CLI's sessions, and answer its hooks.", guarded=True
    ),
    "transcripts.gemini": Setting(False, "Also mine Gemini CLI's sessions.", guarded=True),
    "transcripts.exclude": Setting(["~/.alluka/worktrees"], "Folders whose sessions are not mined."),
    "consolidate.notes": Setting(
        [], "Markdown files of notes to consolidate, besides CLAUDE.md and auto memory."
    ),
    "consolidate.decisions": Setting(
        ["DECISIONS.md", "docs/decisions.md", "docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "adr"],
        "Decision logs, and folders of decision records.",
    ),
    "consolidate.tracker": Setting(["TODO.md", "docs/TODO.md"], "Files that list open and closed work."),
    "consolidate.changelog": Setting(["CHANGELOG.md"], "Changelogs."),
    "consolidate.summaries": Setting(["docs/sessions", ".claude/sessions"], "Folders of session summaries."),
}

# Under [tasks.NAME]. The names and the default schedules belong to the tasks themselves.
TASK_SETTINGS = {
    "schedule": Setting("", "A five-field cron expression in local time. Empty turns it off.", guarded=True),
    "model": Setting("", "The model for this task. Empty means `model`.", guarded=True),
    "timeout_minutes": Setting(20, "How long the task may work in one run.", within=(1, 1440)),
}
