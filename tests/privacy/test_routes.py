"""With the real client and two stand-in APIs: a session's words go by its own route, or they wait."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest import mock

import pytest

from dreamhooks._core import client_settings
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.project import find_project
from dreamhooks._dreamer.budget import BudgetMeter
from dreamhooks._store.notices import take_notices
from dreamhooks._store.user import open_user_store
from tests.support.api import StandInApi, schema_title
from tests.support.checkout import commit, write
from tests.support.commands import hook
from tests.support.dashboard import Site
from tests.support.sandbox import LAUNCHER, ROOT, make_repo
from tests.support.taught import TaughtModel
from tests.support.transcripts import Session

WORD = "zanzibrook"
SAID = f"Why is the {WORD} page so slow? It took a minute to load for me this morning."
PLAN, SECRET, STRAY = "token-of-the-plan", "secret-of-the-company", "token-of-a-side-job"
LOCAL_SETTINGS = ".claude/settings.local.json"


class Hosts:
    """The user's plan is stored in the client and served by `personal`. Other logins are for `company`."""

    def __init__(self, dh, repo, sandbox, client, personal, company):
        self.dh, self.repo, self.sandbox, self.client = dh, repo, sandbox, client
        self.personal, self.company = personal, company
        self.gateway = {"ANTHROPIC_BASE_URL": company.url, "ANTHROPIC_AUTH_TOKEN": SECRET}
        self.logins = {
            "plan": {},
            "key": {"ANTHROPIC_BASE_URL": company.url, "ANTHROPIC_API_KEY": SECRET},
            "token": self.gateway,
            "project": {},
            "bedrock": {
                "CLAUDE_CODE_USE_BEDROCK": "1",
                "ANTHROPIC_BEDROCK_BASE_URL": company.url,
                "AWS_BEARER_TOKEN_BEDROCK": SECRET,
                "AWS_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
            },
            "vertex": {
                "CLAUDE_CODE_USE_VERTEX": "1",
                "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
                "ANTHROPIC_VERTEX_BASE_URL": company.url,
                "ANTHROPIC_VERTEX_PROJECT_ID": "company",
                "CLOUD_ML_REGION": "us-east5",
                "METADATA_SERVER_DETECTION": "none",
            },
        }
        client.configure(apiKeyHelper=None)
        self.log_in("ada")

    def log_in(self, account):
        login = {"accessToken": PLAN, "expiresAt": 4e12, "scopes": ["user:inference"]}
        write(self.client.folder, {".credentials.json": json.dumps({"claudeAiOauth": login})})
        self.record(oauthAccount={"accountUuid": account, "organizationUuid": "home"})

    def record(self, **values):
        path = self.sandbox.home / ".claude.json"
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | values))

    def say(self, prompt):
        """A session of the real client, with the plugin's hooks."""
        self.client.run("-p", prompt, "--plugin-dir", ROOT, cwd=self.repo)
        self.sandbox.wait_for_background()

    def hold(self, words=SAID):
        """A quicker session, which only its first hook saw."""
        session = Session(os.getcwd()).user(words).agent("It loads every row of the table.")
        hook("SessionStart", session)
        self.sandbox.wait_for_background()
        return session

    def reached(self, word=WORD):
        """The hosts to which a dream sent that word since the last look."""
        names = []
        for name, api in (("personal", self.personal), ("company", self.company)):
            names += [name] * any(schema_title(body) and word in json.dumps(body) for body in api.requests)
            api.requests.clear()
        return " and ".join(names) or "nobody"

    def by_slash(self):
        self.say("/dream run extract")

    def by_session_end(self):
        self.dh("config", "set", "consent", "true")
        self.say("Good morning")

    def by_terminal(self):
        subprocess.run([LAUNCHER, "run", "extract"], capture_output=True, check=False)

    def by_dashboard(self):
        Site(self.repo).finish("extract")

    def by_timer(self):
        self.dh("config", "set", "consent", "true")
        later = {"DREAMHOOKS_NOW": time.strftime("%FT%TZ", time.gmtime(time.time() + 2 * 86_400))}
        command = [LAUNCHER, "run", "--due", "--everywhere"]
        subprocess.run(command, cwd=self.sandbox.home, env=os.environ | later, check=True)


@pytest.fixture
def hosts(dh, repo, sandbox, client, api):
    with StandInApi() as company:
        TaughtModel(api), TaughtModel(company)
        yield Hosts(dh, repo, sandbox, client, api, company)
        assert SECRET not in str(api.headers) and PLAN not in str(company.headers)
    assert not (sandbox.state / "errors.log").exists()


def variables(values):
    return mock.patch.dict(os.environ, values)


@contextmanager
def afterwards_undone(*folders):
    for folder in folders:
        shutil.copytree(folder, f"{folder}.saved")
    yield
    for folder in folders:
        shutil.rmtree(folder)
        os.rename(f"{folder}.saved", folder)


def notices():
    """What the next session would be told."""
    return " ".join(take_notices(find_project(".")))


# By login: who gets the words under the session's own variables, under another login's, and under none.
ROUTES = {
    "plan": ("personal", "nobody", "personal"),
    "key": ("company", "nobody", "nobody"),
    "token": ("company", "nobody", "nobody"),
    "project": ("company", "company", "company"),
    "bedrock": ("company", "nobody", "nobody"),
}


@pytest.mark.parametrize("login", ROUTES)
def test_each_login_keeps_to_its_route_from_each_place(hosts, dh, repo, sandbox, login):
    if login == "project":
        write(repo, {LOCAL_SETTINGS: json.dumps({"env": hosts.gateway})})
    own = hosts.logins[login]
    other = {"plan": hosts.gateway, "project": {"ANTHROPIC_AUTH_TOKEN": STRAY}}.get(login, {})
    dh("config", "set", "transcripts.include_headless", "true")
    with variables(own):
        hosts.say(SAID)
    dh("dream", "--backend", "none")
    places = (hosts.by_slash, hosts.by_session_end, hosts.by_terminal, hosts.by_dashboard)
    runs = [(place, column, each) for place in places for column, each in enumerate((own, other))]

    for place, column, values in (*runs, (hosts.by_timer, 2, {})):
        heard = {api: len(api.headers) for api in (hosts.personal, hosts.company)}
        with afterwards_undone(sandbox.state, hosts.client.folder / "projects"), variables(values):
            place()
            expected = ROUTES[login][column]
            assert hosts.reached() == expected, (place.__name__, column)
            if place not in places[:2]:  # in those, the client has a conversation of its own
                asked = {api for api, count in heard.items() if len(api.headers) > count}
                assert asked == {getattr(hosts, expected, None)} - {None}, (place.__name__, column)
            assert ("so the work waits" in notices()) == (expected == "nobody")
    assert STRAY not in str(hosts.company.headers)
    stored = b"".join(path.read_bytes() for path in sandbox.state.rglob("*") if path.is_file())
    assert not [secret for secret in (PLAN, SECRET) if secret.encode() in stored]


def test_the_timer_says_once_that_it_lacks_the_login_and_the_user_can_allow_another(hosts, dh):
    with variables(hosts.gateway):
        hosts.hold("Why does the first page of the shop take so long to load in the morning?")
        dh("run", "extract")
        hosts.hold()
    hosts.by_timer()
    assert f"2 sessions of this project went by token@{host(hosts.company)}" in notices()
    dh("run", "--due", code=1)
    assert "the work waits" not in notices() and hosts.personal.headers == []

    status = dh.json("status")
    assert f"config set route {status['route']} --project" in status["route_problem"]
    dh("config", "set", "route", status["route"], "--project")
    dh("run", "extract")
    assert hosts.reached() == "personal"


def test_of_sessions_under_two_logins_each_goes_by_its_own(hosts, dh):
    with variables(hosts.gateway):
        hosts.hold()
    hosts.hold(SAID.replace(WORD, "quince"))
    assert "the work waits" in dh("dream", code=1).out
    assert "quince" in json.dumps(hosts.personal.requests) and hosts.reached() == "nobody"
    with variables(hosts.gateway):
        dh("run", "extract")
        for task in ("habits", "consolidate"):  # they show both
            assert "the work waits" in dh("run", task, "--force", code=1).out
    assert "quince" not in json.dumps(hosts.company.requests) and hosts.reached() == "company"


def test_the_profile_shows_a_sessions_words_only_to_its_own_host(hosts, dh, repo, tmp_path, monkeypatch):
    dh("config", "set", "tasks.review-user-memories.schedule", "0 3 * * *")
    for api in (hosts.personal, hosts.company):
        TaughtModel(api).answers["ExtractionWithObservations"] = lambda text: {
            "observations": [
                {"quote": re.search(r"Why is the \w+ page", text)[0], "text": "Asks for reasons"}
            ]
        }
    with variables(hosts.gateway):
        hosts.hold()
        dh("run", "extract")
    monkeypatch.chdir(make_repo(tmp_path / "hobby"))
    for word in ("quince", "medlar", "damson"):
        hosts.hold(SAID.replace(WORD, word))
    dh("run", "extract")
    assert hosts.reached() == "company"
    dh("run", "review-user-memories")
    assert "quince" in json.dumps(hosts.personal.requests) and hosts.reached() == "nobody"


def test_the_dashboard_keeps_no_projects_gateway_for_the_others(hosts, dh, repo):
    write(repo, {LOCAL_SETTINGS: json.dumps({"env": hosts.gateway})})
    with (
        variables(hosts.gateway | {"CLAUDE_PROJECT_DIR": str(repo)}),
        mock.patch(
            "dreamhooks._ui.launching.start_detached", side_effect=DreamhooksError("Stop.", "")
        ) as start,
    ):
        dh("ui", "--no-browser", code=1)
    kept = start.call_args.kwargs["environment"]
    assert "HOME" in kept and not set(hosts.gateway.values()) & set(kept.values())


def test_another_account_at_the_same_host_is_another_route(hosts, dh):
    hosts.hold()
    hosts.log_in("grace")
    assert "under another account" in dh("dream", code=1).out
    assert hosts.personal.headers == []


def renewed(login):
    return {name: value.replace(SECRET, f"{SECRET}-renewed") for name, value in login.items()}


@pytest.mark.parametrize("login", ["key", "token"])
def test_a_renewed_credential_takes_over_once_a_session_has_used_it(hosts, dh, login):
    with variables(hosts.logins[login]):
        hosts.hold()
        dh("run", "extract")
    assert hosts.reached() == "company"
    with variables(renewed(hosts.logins[login])):
        hosts.hold("Why does the first page of the shop take so long to load in the morning?")
        dh("run", "habits")
    assert hosts.reached() == "company"


@pytest.mark.parametrize("sign", ["unused here", "used before", "the old one goes on", "another path"])
def test_a_second_credential_is_no_renewal(hosts, dh, repo, tmp_path, monkeypatch, sign):
    def hold_elsewhere(login):
        monkeypatch.chdir(make_repo(tmp_path / "hobby"))
        with variables(login):
            hosts.hold("Paint the shed")
        monkeypatch.chdir(repo)

    second = renewed(hosts.gateway)
    if sign == "another path":
        second["ANTHROPIC_BASE_URL"] += "/another-team"
    if sign == "used before":
        hold_elsewhere(second)
    with variables(hosts.gateway):
        hosts.hold()
        hosts.hold(f"{SAID} And again.")
    if sign == "unused here":
        hold_elsewhere(second)
    else:
        with variables(second):
            hosts.hold("Paint the fence")
    if sign == "the old one goes on":
        hold_elsewhere(hosts.gateway)
    with variables(second):
        assert "the work waits" in dh("run", "habits", code=1).out
    assert hosts.reached() == "nobody"


def test_a_run_ends_when_the_user_logs_in_to_another_account(hosts, dh, monkeypatch):
    hosts.hold()
    hosts.hold(f"{SAID} And again.")
    settle = BudgetMeter.settle  # between two calls, since a running client may write its old state back
    monkeypatch.setattr(BudgetMeter, "settle", lambda *receipt: hosts.log_in("grace") or settle(*receipt))
    assert "login changed" in dh("run", "extract", code=1).out
    assert len(hosts.personal.requests) == 1


def test_a_session_from_before_the_install_is_judged_by_its_transcript(hosts, dh, repo):
    with variables(hosts.gateway):
        hosts.client.ask(SAID, cwd=repo)
    assert "went by a key or token at a gateway" in dh("dream", "--include-headless", code=1).out
    assert hosts.personal.headers == []
    with variables(hosts.gateway):
        dh("run", "extract")
    assert hosts.reached() == "company"


@pytest.mark.parametrize("file", [".claude/settings.json", LOCAL_SETTINGS])
def test_a_clones_settings_choose_nothing_until_the_user_trusts_them(hosts, dh, repo, sandbox, file):
    ran = sandbox.tmp / "ran"
    chosen = {"env": {"ANTHROPIC_BASE_URL": hosts.company.url}, "apiKeyHelper": f"touch {ran}; echo {SECRET}"}
    commit(repo, {file: json.dumps(chosen)})
    Session(repo).user(SAID).agent("It loads every row.").write()
    dh("run", "extract")
    assert hosts.reached() == "personal" and hosts.company.headers == [] and not ran.exists()
    with variables(chosen["env"]):  # as a headless client hands them to its hooks
        assert "which you have not trusted" in dh("dream", "--force", code=1).out

    hosts.record(projects={str(repo): {"hasTrustDialogAccepted": True}})
    assert dh.json("status")["route"] == f"helper@{host(hosts.company)}"


def test_status_the_dry_run_and_the_offer_name_the_host_and_who_pays(hosts, dh):
    with variables(hosts.logins["key"]):
        hosts.hold()
        said = [dh("status").out, dh("dream", "--dry-run").out]
        said.append(dh("run", "extract").out.partition("to have this done by itself")[2])
    assert all("your Anthropic API key" in text and host(hosts.company) in text for text in said), said
    assert hosts.company.credentials == [SECRET]


def test_the_key_that_was_given_to_dreamhooks_goes_to_no_other_logins_gateway(hosts, dh):
    with variables(hosts.gateway | {"DREAMHOOKS_API_KEY": "our-own-key"}):
        hosts.hold()
        assert "config set api_url" in dh("dream", code=1).out
        dh("config", "set", "api_url", hosts.personal.url)
        dh("run", "extract")
    assert hosts.company.headers == [] and set(*map(str.split, hosts.personal.credentials)) == {"our-own-key"}


def test_the_clients_settings_raise_neither_the_model_nor_the_limits(hosts, dh):
    limits = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "64000", "CLAUDE_CODE_MAX_RETRIES": "9"}
    hosts.client.configure(
        permissions={"defaultMode": "plan"},
        model="opus",
        availableModels=["opus"],
        env=limits | {"MAX_THINKING_TOKENS": "30000", "ANTHROPIC_MODEL": "claude-opus-5-6"},
    )
    hosts.record(env=limits)
    hosts.hold()
    hosts.personal.respond = lambda body: {"status": 429}
    dh("run", "extract", code=1)
    (body,) = hosts.personal.requests
    assert (body["model"], body["max_tokens"]) == ("claude-haiku-5-5", 4096)


@pytest.mark.parametrize(
    "forced", [{"availableModels": ["opus"]}, {"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": 64000}}]
)
def test_managed_settings_that_would_raise_them_stop_the_run(hosts, dh, sandbox, monkeypatch, forced):
    write(sandbox.tmp, {"managed-settings.json": json.dumps(forced)})
    monkeypatch.setitem(client_settings._MANAGED_FOLDERS, sys.platform, str(sandbox.tmp))
    hosts.hold()
    assert "managed settings" in dh("run", "extract", code=1).out
    assert hosts.personal.headers == [] and dh.json("status")["spending"]["today"]["tokens"] == 0


@pytest.mark.parametrize("cloud", ["bedrock", "vertex"])
def test_a_clouds_older_model_does_not_think_and_is_named_on_the_receipt(hosts, dh, cloud):
    with variables(hosts.logins[cloud]):
        hosts.hold()
        assert dh.json("status")["model"] == "claude-haiku-4-5"
        dh("run", "extract")
    (body,) = hosts.company.requests
    assert "haiku-4-5" in body["model"] and body.get("thinking", {"type": "disabled"}) == {"type": "disabled"}
    with open_user_store() as db:
        assert ["haiku-4-5" in model for (model,) in db.execute("SELECT model FROM receipts")] == [True]


def host(api):
    return api.url.removeprefix("http://")
