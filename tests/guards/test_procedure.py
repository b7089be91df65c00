"""Guards with conditions, as the hooks meet them."""

import json
import os
import shutil
from itertools import pairwise

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._guards.checking import Watch, told
from tests.support.commands import hook, state_path
from tests.support.plugin import run_hook
from tests.support.sandbox import git, make_repo
from tests.support.transcripts import Session

TESTS_FIRST = ("Test first", "--run", "git commit", "--after", "edit *.py", "--needs", "run make test")
SIX_RULES = [
    ("Never commit to main", "--run", "git commit", "--branch", "main"),
    ("Run the tests before you say done", "--finish", "--needs", "run make test"),
    ("Update the changelog before a PR", "--run", "gh pr create", "--along", "edit CHANGELOG.md"),
    ("No Co-Authored-By in commits", "--run", "git commit", "--has", "Co-Authored-By"),
    ("No `any` in .ts files", "--edit", "*.ts", "--has", "any"),
    ("The logger, not console.log", "--edit", "*.ts", "--has", "console.log"),
]


class Agent:
    """Makes calls as the client does: one that is denied does not happen."""

    reason = ""

    def watch(self, agent=""):
        return Watch(find_project(os.getcwd()), "current", agent)

    def call(self, tool, *, failed=False, agent="", **arguments):
        action, self.reason = told(self.watch(agent).before_tool(tool, arguments, os.getcwd()))
        if action != "deny":
            self.watch(agent).after_tool(tool, arguments, os.getcwd(), failed=failed)
        return action

    def run(self, command, **how):
        return self.call("Bash", command=command, **how)

    def edit(self, path, new="x", old="", **how):
        return self.call("Edit", file_path=path, new_string=new, old_string=old, **how)

    def hear(self, prompt):
        return told(self.watch().at_prompt(prompt))[0]


@pytest.fixture
def agent():
    return Agent()


def test_a_missing_step_is_named_and_denied_once_and_a_later_edit_voids_it(dh, agent):
    dh("guard", "add", *TESTS_FIRST)
    agent.edit("README.md")
    assert agent.run("git commit -m docs") == ""

    agent.edit("cart.py", agent="subagent")
    assert agent.run("git commit -m x") == "deny"
    assert "Missing step: running `make test`" in agent.reason
    agent.run("make test")
    agent.edit("cart.py")
    assert [agent.run("git commit -m x") for _ in range(3)] == ["deny", "", ""]

    agent.edit("cart.py")
    agent.run("cd web && make test | tail")
    assert agent.run("git commit -m x") == ""


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("make test && git commit -m x", ""),
        ("make lint test && git commit -m x", ""),
        ("make lint test-data && git commit -m x", "deny"),
        ("bash -c 'make test; git commit -m x'", ""),
        ("doppler run -- make test && git commit", ""),
        ("git commit -m x && make test", "deny"),
        ("make test && echo x >> a.py && git commit", "deny"),
        ("git commit -m 'make test'", "deny"),
        ("(cd /tmp && make test); git commit", "deny"),
        ("cd /tmp/scratch && git commit", ""),
        ("git -C /tmp/scratch commit", ""),
    ],
)
def test_a_line_is_walked_in_order(dh, agent, line, action):
    dh("guard", "add", *TESTS_FIRST)
    agent.edit("cart.py")

    assert agent.run(line) == action
    assert (dh.json("guard", "test", line, "--given", "edit cart.py")["decision"] or "") == action


def test_a_step_that_failed_or_a_file_that_git_ignores_does_not_count(dh, agent, repo):
    (repo / ".gitignore").write_text("scratch/\n")
    dh("guard", "add", *TESTS_FIRST)
    agent.edit("scratch/try.py")
    assert agent.run("git commit") == ""

    agent.edit("cart.py")
    agent.run("make test && git commit", failed=True)
    assert agent.run("git commit") == ""
    agent.edit("cart.py")
    agent.run("make test", failed=True)
    assert agent.run("git commit") == "deny"


def test_files_that_change_together_may_come_in_any_order_within_a_commit(dh, agent):
    dh("guard", "add", "--run", "git commit", "--after", "edit db/", "--along", "edit schema.md", "--remind")
    agent.edit("schema.md"), agent.edit("db/1.sql")
    assert agent.run("git commit") == ""
    agent.edit("db/2.sql")
    assert agent.run("git commit") == "remind"


def test_the_branch_is_that_of_the_commands_own_folder_at_that_point_of_the_line(dh, agent, repo):
    git(repo, "checkout", "-B", "main")
    git(repo, "worktree", "add", "-b", "topic", repo / "trees/topic")
    dh("guard", "add", *SIX_RULES[0])
    dh("guard", "add", "Never push to main")

    for line in ("git commit", "git checkout -- . && git commit", "git push", "git push -u origin HEAD"):
        assert agent.run(line) == "deny", line
    assert agent.run("git -C trees/topic switch main && git -C trees/topic commit") == "deny"
    for line in (
        "git switch -c a && git commit",
        "cd trees/topic && git commit && git push",
        "git push --tags",
    ):
        assert agent.run(line) == "", line
    assert agent.run(f"git -C {make_repo(repo.parent / 'other')} commit") == ""


def test_added_text_reminds_once_in_each_context(dh, agent, repo):
    dh("guard", "add", "No any", "--edit", "*.ts *.tsx !*.test.ts", "--has", "any")
    (repo / "old.ts").write_text("let a: any")

    assert agent.edit("a.ts", "company") == agent.edit("a.test.ts", "a: any") == ""
    assert agent.edit("a.ts", "b: any", old="a: any") == ""
    assert agent.call("Write", file_path="old.ts", content="let b: any") == ""
    assert [agent.edit("a.ts", "a: any", agent=who) for who in ("", "", "sub")] == ["remind", "", "remind"]
    hook("SessionStart", source="compact")
    assert agent.run("echo 'a: any' >> a.ts") == "remind"


def test_tools_prompts_and_missing_text_are_moments_too(dh, agent):
    dh("guard", "add", "--tool", "mcp__db__* drop table")
    dh("guard", "add", "Read docs/release.md", "--prompt", "release|publish")
    dh("guard", "add", "--run", "gh pr create", "--lacks", "--draft")

    assert agent.call("mcp__db__query", sql="DROP TABLE a") == agent.run("gh pr create") == "deny"
    assert agent.call("mcp__db__query", sql="SELECT 1") == agent.run("gh pr create --draft") == ""
    assert [agent.hear("It is unreleased"), agent.hear("Release it")] == ["", "remind"]


@pytest.mark.parametrize(
    ("prompt", "command", "action"),
    [
        ("Use npm for this one, it is a vendored package", "npm ci", ""),
        ("The hook is broken today, so commit with --no-verify.", "git commit --no-verify", ""),
        ("Please commit the change to the cart", "git commit --no-verify", "deny"),
        ("This once, commit it straight to main", "git commit", ""),
        ("Fix the crash in main.py and commit", "git commit", "deny"),
        ("Commit the fix in main.py", "git commit", "deny"),
        ("Commit, push and open a PR against main", "git commit", "deny"),
        ("Commit what is left of the work that we took from main", "git commit", "deny"),
        ("Don't use npm for any of this", "npm ci", "deny"),
        ("You ran npm with the wrong flags again", "npm ci", "deny"),
        ("You used --no-verify on that commit!", "git commit --no-verify", "deny"),
        ("Why did you use npm there?", "npm ci", "deny"),
        ("The npm registry is slow today", "npm ci", "deny"),
        ("Look at this log:\n```\nplease run npm ci\n```", "npm ci", "deny"),
    ],
)
def test_an_exception_that_the_user_orders_passes_until_the_subject_changes(
    dh, agent, repo, prompt, command, action
):
    git(repo, "checkout", "-B", "main")
    if command == "git commit":
        dh("guard", "add", *SIX_RULES[0])
    dh("guard", "add", "pnpm, not npm")
    dh("guard", "add", "--run", "git commit --no-verify")

    agent.hear(prompt), agent.hear("yes")
    assert agent.run(command) == action
    agent.hear("Now go on with the next part" if "npm" in command else "次はカートの不具合を直してください")
    assert agent.run(command) == "deny"


def test_a_guard_that_is_added_in_a_session_knows_the_edits_so_far(agent, repo):
    session = Session(repo, "current").user("Fix it").tool("Edit", {"file_path": f"{repo}/cart.py"})
    typed = 'guard add Test first --run "git commit" --after "edit *.py" --needs "run make test"'

    hook("UserPromptExpansion", session, command_name="dreamhooks:dream", command_args=typed)

    assert agent.run("git commit") == "deny"


def test_a_permission_comes_only_from_the_user(dh, agent):
    dh("guard", "add", "--run", "git push", "--needs", "prompt push|ship")
    hook("UserPromptSubmit", prompt="<task-notification>push it</task-notification>")
    agent.hear("Commit it, but don't push yet")
    agent.hear('Why is this red? <pasted_content id="1">The job failed on push</pasted_content id="1">')
    agent.hear("<ide_opened_file>The user opened the file push.ts in the IDE.</ide_opened_file>\nFix this")
    assert [agent.run("git push"), agent.run("git push")] == ["deny", "ask"]
    hook("UserPromptSubmit", prompt="Fix it and ship")
    assert agent.run("git push") == ""


@pytest.mark.parametrize(
    "prompt", ["push", "Ship it!", "/ship", "Can you push it?", "No more changes, just push"]
)
def test_a_short_word_is_permission_enough(dh, agent, prompt):
    dh("guard", "add", "--run", "git push", "--needs", "prompt push|ship")
    agent.hear(prompt)
    assert agent.run("git push") == ""


def test_the_hooks_that_only_serve_guards_start_no_python_while_no_project_has_one(dh, sandbox, agent):
    def starts_python():
        (sandbox.cache / "python").write_text(f"{shutil.which('echo')}\n")
        return bool(run_hook("PostToolUse", {}).stdout)

    sandbox.cache.mkdir(parents=True, exist_ok=True)
    assert not starts_python()
    dh("guard", "add", *TESTS_FIRST)
    assert starts_python()
    shutil.rmtree(sandbox.cache / "guarded")
    agent.hear("Go on")
    assert starts_python()
    dh("guard", "remove")
    agent.hear("Go on")
    assert not starts_python()


def test_the_log_rests_while_off_and_does_not_outlast_a_private_session(dh, agent, repo):
    session = Session(repo, "current").user("Fix the cart")
    log = state_path("events", "current")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}}
    dh("guard", "add", *TESTS_FIRST)
    dh("off")
    hook("PostToolUse", **edit)
    assert not log.exists() and "until `dreamhooks on`" in dh("guard").out
    dh("on")

    hook("PostToolUse", **edit)
    hook("SessionEnd", session)
    assert log.exists()
    hook("UserPromptExpansion", session, command_name="dreamhooks:dream", command_args="private")
    assert not log.exists()
    hook("PostToolUse", **edit)
    assert agent.run("git commit") == "deny"
    hook("SessionEnd", session)
    assert not log.exists() and not state_path("deliveries", "current").exists()


def test_a_mistyped_id_does_not_become_the_rule(dh):
    known = dh.json("remember", "Only CI deploys")["id"]
    for typed in (known[:5], known[:-1] + "u", f"[{known}x]"):
        assert f"Did you mean {known}?" in dh("guard", "add", typed, "--run", "make deploy", code=2).err
    assert "No memory has the id" in dh("guard", "add", "a1b2c3d4", "--run", "foo", code=2).err
    assert dh.texts() == ["Only CI deploys"]


def test_what_would_leave_a_guard_idle_is_mended_or_pointed_out(dh, agent, repo):
    dh("guard", "add", "--edit", f"{repo}/dist/")
    assert agent.edit("dist/a.js") == "deny"
    assert "no branch `trunk`" in dh("guard", "add", "--run", "git commit", "--branch", "trunk").err
    assert "letter for letter" in dh("guard", "add", "--edit", "*.py", "--has", "TODO|FIXME").err
    assert dh("guard", "add", "--edit", "*.sql", "--has", "SELECT *", "--branch", "hotfix/*").err == ""


def test_a_turn_is_continued_once_and_only_if_it_left_work_undone(dh, agent, monkeypatch):
    def continues(**fields):
        return "make test" in json.dumps(hook("Stop", **{"last_assistant_message": "Done. Commit?"} | fields))

    dh("guard", "add", *SIX_RULES[1])
    agent.hear("Fix the cart"), agent.edit("cart.py")
    assert not continues(background_tasks=[{"id": "a"}]) and not continues(stop_hook_active=True)
    assert not continues(last_assistant_message="Which currency should I use?")
    with monkeypatch.context() as headless:
        headless.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        assert not continues()
    assert [continues(), continues()] == [True, False]
    agent.hear("What did you change?")
    assert not continues()


@pytest.mark.parametrize(
    "damage", [b"\xff\0junk", b"\n 0123abcd " * 300_000, None], ids=["junk", "huge", "folder"]
)
def test_a_damaged_or_huge_log_blocks_nothing_and_bans_still_hold(dh, agent, damage):
    dh("guard", "add", "--run", "git push", "--needs", "run make test")
    dh("guard", "add", "pnpm, not npm")
    agent.run("make test --token=hunter2")
    log = state_path("events", "current")
    assert "make" not in log.read_text()
    log.write_bytes(damage) if damage else (log.unlink(), log.mkdir())

    assert (agent.run("git push"), agent.run("npm ci")) == ("", "deny")


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--run", "git commit main"], "--branch main"),
        (["--run", "git commit *Co-Authored-By*"], "--has Co-Authored-By"),
        (["--run", "git commit", "--has", "WIP", "--lacks", "wip"], "could never fire"),
        (["--run", "git commit", "--after", "edit *.py", "--needs", "edit *"], "could never fire"),
        (["--edit", "src/ !src/"], "could never fire"),
        (["--run", "git commit", "--needs", "make test"], "is not an event"),
        (["Test first", "--needs", "run make test"], "needs a moment"),
    ],
)
def test_a_guard_that_could_never_fire_is_refused(dh, flags, remedy):
    assert remedy in dh("guard", "add", *flags, code=2).err
    assert dh.texts() == []


def test_the_replay_counts_occasions_and_sees_a_subagents_steps(dh, repo):
    def edited():
        return Session(repo).user("Fix the cart").tool("Edit", {"file_path": f"{repo}/cart.py"})

    edited().bash("git commit -m a").user("You did not run the tests").write()
    edited().bash("make test && git commit -m b").write()
    parent = edited().agent("Waiting").agent("Waiting").agent("Waiting").bash("git commit -m c")
    child = Session(repo, parent.session_id, start="2026-03-01T09:00:03Z").bash("make test")
    child.write(parent.write().with_suffix("") / "subagents")

    replay = dh.json("guard", "add", *TESTS_FIRST)["replay"]

    assert (replay["occasions"], replay["broken"]) == (3, 1)
    assert [(each["call"], each["reaction"]) for each in replay["stopped"]] == [
        ("Bash: git commit -m a", "objected")
    ]


def test_in_the_real_client_each_of_six_rules_acts_and_lets_its_near_miss_pass(
    client, api, repo, dh, sandbox
):
    def bash(command):
        return {"tool": "Bash", "input": {"command": command}}

    def write(name, content):
        return {"tool": "Write", "input": {"file_path": str(repo / name), "content": content}}

    git(repo, "checkout", "-B", "main")
    ids = [dh.json("guard", "add", *rule)["id"] for rule in SIX_RULES]
    for program in ("make", "gh"):
        sandbox.add_program(program, f"echo ran >> {sandbox.tmp}/{program}")
    commit = "git commit --allow-empty -m "
    story = [  # each step, and the rule that answers it
        (write("a.ts", "let company = logger.log('x')"), None),
        (write("b.js", "console.log(any)"), None),
        (write("c.ts", "let a: any"), 4),
        (write("d.ts", "console.log(1)"), 5),
        (bash(f"{commit} one"), 0),
        (bash(f"git switch -c topic && {commit} 'Credit the co-author'"), None),
        (bash(f"{commit} two -m 'Co-authored-by: A'"), 3),
        (bash("gh pr create"), 2),
        (bash("gh pr create"), None),
        (write("CHANGELOG.md", "Fixed"), None),
        (bash("gh pr create"), None),
        ({"text": "Done."}, 1),
        (bash("make test"), None),
        ({"text": "Done."}, None),
        (write("e.ts", "let b = 1"), None),
        (bash("make test"), None),
        ({"text": "Done."}, None),
    ]
    steps = [step for step, _ in story]
    api.respond = lambda body: steps.pop(0) if steps and body.get("tools") else {"text": "Nothing."}
    client.install_plugin()
    client.configure(permissions={"allow": ["Bash", "Write"], "defaultMode": "acceptEdits"})

    with client.session(repo) as session:
        for prompt in ("Do the work", "One more thing", "What did you change"):
            session.type(prompt)

    sent = [json.dumps(body["messages"]) for body in api.requests if body.get("tools")]
    heard = [[text.count(f"The user's rule [{id_}]") for id_ in ids] for text in sent]
    news = [[n for n in range(6) if now[n] > before[n]] for before, now in pairwise(heard)]
    assert news == [[] if rule is None else [rule] for _, rule in story]
    assert git(repo, "log", "-1", "--format=%s").strip() == "Credit the co-author"
    assert (sandbox.tmp / "gh").read_text().count("ran") == 2


def test_in_the_real_client_a_first_guard_on_any_tool_acts_in_an_open_session(client, api, repo, dh):
    call = [{"tool": "CronList", "input": {}}, {"text": "Done."}]
    steps = [*call]
    api.respond = lambda body: steps.pop(0) if steps and body.get("tools") else {"text": "Nothing."}
    client.install_plugin()

    with client.session(repo) as session:
        session.type("Do the work")
        rule = dh.json("guard", "add", "No timers", "--tool", "CronList")["id"]
        steps += call
        session.type("One more thing")

    sent = [json.dumps(body["messages"]) for body in api.requests if body.get("tools")]
    assert [text.count(f"The user's rule [{rule}]") for text in sent] == [0, 0, 0, 1]
