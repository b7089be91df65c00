import pytest

from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._freshness.anchors.finder import AnchorFinder
from tests.support.checkout import write
from tests.support.sandbox import make_repo

FILES = {
    "src/config.py": (
        "MAX_RETRIES = 3\nTIMEOUT_SECONDS = 30\nLOG_LEVEL = 'debug'\nCACHE_TTL_MS = 300_000\n"
        "USE_CACHE = False\nPAGE_SIZE = 50\nAPI_URL = 'https://api.example.com/v2'\n"
    ),
    "src/orders.py": "from config import MAX_RETRIES\n\ndef parse_order(cart): ...\nclass OrderQueue: ...\n"
    "def ship(order): ...",
    "src/style.py": "check('snake_case')\nnames = [n for n in rows]",
    "src/wait.go": "const pollInterval = 5 * time.Second\nconst Target = 'team/builds'\n",
    "src/vans.py": "class Van:\n    route('/api/vans')",
    "compose.yaml": "db:\n  image: postgres:15\n  ports:\n    - '5433:5432'\n",
    "src/jobs.py": "def purge(days=14): ...\ndef sweep(): ...\nget('/ready', 'X-Trace-Id')\nrows = Field(40, ge=1)",
    "src/options.ts": "const loud = raw.verbose ?? false\nif (raw.tries > 3) fail()",
    "src/mail.py": "client.open(mail)\nsend(to_user=user_id)",
    "examples/demo.sh": "git log --oneline",
    "pyproject.toml": 'dev = ["pyright>=1.1"]',
    "tests/test_orders.py": "MAX_RETRIES = 3\nparse_order([])\n",
    "config.toml": "[server]\nport = 8080\n\n[admin]\nport = 9000\n",
    "package.json": '{\n "scripts": {\n  "verify": "tsc"\n },\n "dependencies": {"react": "^18.2.0"}\n}',
    "Makefile": "lint:\n\truff check\n",
    "README.md": "Call ship_order() when done.\n",
    "docs/release notes.md": "",
    ".gitignore": "dist/\n",
    "dist/bundle.js": "function bundledOnly() {}",
}
RETRIES = ("src/config.py", "MAX_RETRIES", "3")
PARSE = ("src/orders.py", "parse_order", "")
PORT = ("config.toml", "server.port", "8080")
VERIFY = ("package.json", "scripts.verify", "")
LINT = ("Makefile", "lint:", "")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, FILES)
    return root


@pytest.fixture
def finder(shop):
    return AnchorFinder(find_project(str(shop)))


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("MAX_RETRIES in src/config.py is 3", [RETRIES]),
        ("`MAX_RETRIES = 3` (./src/config.py:1).", [RETRIES]),
        ("We retry three times, see MAX_RETRIES.", [RETRIES]),
        ("src\\config.py的MAX_RETRIES是3。", [RETRIES]),
        ("MAX_RETRIES was 5 and is now 3", [RETRIES]),
        ("Never retry by hand: MAX_RETRIES is 3", [RETRIES]),
        ("Do not change MAX_RETRIES in src/config.py, it must stay 3", [RETRIES]),
        ("MAX_RETRIES is 7", [("src/config.py", "MAX_RETRIES", "")]),
        ("The request timeout is 30 seconds (TIMEOUT_SECONDS)", [("src/config.py", "TIMEOUT_SECONDS", "30")]),
        ("CACHE_TTL_MS keeps entries for 5 minutes", [("src/config.py", "CACHE_TTL_MS", "300_000")]),
        ("The dev server listens on port 8080, see config.toml", [PORT]),
        ("config.toml has had 8080 edits", [("config.toml", "", "")]),
        ("LOG_LEVEL defaults to debug", [("src/config.py", "LOG_LEVEL", "debug")]),
        ("USE_CACHE is false", [("src/config.py", "USE_CACHE", "False")]),
        (
            "API_URL is https://api.example.com/v2.",
            [("src/config.py", "API_URL", "https://api.example.com/v2")],
        ),
        ("pollInterval is 5 seconds", [("src/wait.go", "pollInterval", "5 * time.Second")]),
        ("`parse_order()` in orders.py validates the cart", [PARSE]),
        ("orders.py reads MAX_RETRIES", [("src/orders.py", "import MAX_RETRIES", "")]),
        ("Check types with `uv run --frozen pyright`", [("pyproject.toml", "pyright", "")]),
        ("Branches are named `docs/<topic>`", []),
        ("`/docs` has the manual", [("docs", "", "")]),
        ("Call `ship(order, fast)` last", [("src/orders.py", "ship", "")]),
        ("Name variables in snake_case", []),
        ("Carts go through parse_order", [PARSE]),
        ("OrderQueue is shared", [("src/orders.py", "OrderQueue", "")]),
        ("run `bun run verify`", [VERIFY]),
        ("Never push without running make lint", [LINT]),
        ("Don't call `make lint`, use `npm run verify`", [VERIFY]),
        ("Use parse_order instead of OrderQueue", [PARSE]),
        ("We replaced OrderQueue with parse_order", [PARSE]),
        ("OrderQueue is deprecated; call parse_order", [PARSE]),
        ("Queues (e.g. OrderQueue) feed parse_order", [PARSE]),
        (
            "Code is in src/ and notes in `docs/release notes.md`",
            [("src", "", ""), ("docs/release notes.md", "", "")],
        ),
        ("LOG_LEVEL is Debug", [("src/config.py", "LOG_LEVEL", "debug")]),
        ("USE_CACHE is off by default", [("src/config.py", "USE_CACHE", "False")]),
        ("Reads are slow when USE_CACHE is off.", [("src/config.py", "USE_CACHE", "")]),
        ("There is no backoff and MAX_RETRIES is 3", [RETRIES]),
        ("Don't raise MAX_RETRIES above 3", [("src/config.py", "MAX_RETRIES", "")]),
        ("A PAGE_SIZE over `50` slows the grid", [("src/config.py", "PAGE_SIZE", "")]),
        ("MAX_RETRIES should be at most 3", [("src/config.py", "MAX_RETRIES", "")]),
        ("With PAGE_SIZE >= 50 the grid scrolls", [("src/config.py", "PAGE_SIZE", "")]),
        ("The nightly sweep in src/jobs.py belongs to ops", [("src/jobs.py", "", "")]),
        ("LOG_LEVEL (debug) is noisy", [("src/config.py", "LOG_LEVEL", "debug")]),
        ("LOG_LEVEL is either `debug` or `info`", [("src/config.py", "LOG_LEVEL", "")]),
        ("Set LOG_LEVEL to debug when a job hangs", [("src/config.py", "LOG_LEVEL", "")]),
        ("If MAX_RETRIES is 3, jobs finish late", [("src/config.py", "MAX_RETRIES", "")]),
        ("Attempts must not exceed MAX_RETRIES (3)", [RETRIES]),
        ("src/orders.py tries MAX_RETRIES (3) times", [RETRIES, ("src/orders.py", "import MAX_RETRIES", "")]),
        ("`rows` in src/jobs.py counts from 1", [("src/jobs.py", "rows", "")]),
        ("Cron starts src.jobs.sweep", [("src/jobs.py", "sweep", "")]),
        ("Start it with python -m src.jobs", [("src/jobs.py", "", "")]),
        ("The names code is in src/style.py", [("src/style.py", "", "")]),
        (
            "Call `send(to_user=user_id)`",
            [("src/mail.py", "send", ""), ("src/mail.py", "to_user", ""), ("src/mail.py", "user_id", "")],
        ),
        ("`client.mail.send` is how", []),
        ("Read `git log --oneline`", []),
        ("We sweep the floor", []),
        ("Deleted carts are skipped by parse_order", [PARSE]),
        ("Never edit src/orders.py by hand", [("src/orders.py", "", "")]),
        ("Never import src/orders.py", []),
        ("There is no config.toml in production", []),
        ("ship_order() ships", []),
        ("bundledOnly is in dist/bundle.js", []),
        ("Make sure that 3 people review and/or test it on GitHub", []),
        ("See /etc/passwd and ../shop/src/config.py", []),
        ("", []),
    ],
)
def test_finds_what_the_wording_asserts(finder, text, anchors):
    assert sorted(finder.find(text)) == sorted(anchors)


def test_keeps_the_hints_that_hold(finder, shop):
    hints = [
        Anchor(f"{shop}/src/config.py", "MAX_RETRIES", "3"),
        Anchor("", "parse_order()"),
        Anchor("Makefile"),
        Anchor("src/config.py", "PAGE_SIZE", "51"),
        Anchor("src/config.py", "INVENTED"),
        Anchor("src/invented.py"),
        Anchor("README.md", "ship_order"),
        Anchor("/etc/passwd", "root"),
        Anchor("a\0b", "\ud800"),
        Anchor("", "OrderQueue"),
        Anchor(""),
    ]
    assert finder.find("Never use OrderQueue", hints) == (RETRIES, PARSE, Anchor("Makefile"))


@pytest.mark.parametrize(
    ("text", "claim", "anchor"),
    [
        ("The dev server listens on port 8080", ("config.toml", "port", "8080"), PORT),
        ("The UI is on React 18", ("package.json", "react", "18"), None),
        ("Postgres is version 15", ("compose.yaml", "postgres:15", ""), None),
        ("Vans are listed at /api/vans", ("src/vans.py", "/api/vans", ""), None),
        ("It gives up after a few tries", ("src/options.ts", "raw.tries > 3", ""), None),
        (
            "verbose defaults to false",
            ("src/options.ts", "verbose", "false"),
            ("src/options.ts", "verbose ?? false", ""),
        ),
    ],
)
def test_a_claim_that_holds_is_kept_and_nothing_is_guessed_beside_it(finder, text, claim, anchor):
    assert finder.holding(f"{text}, unlike parse_order().", [Anchor(*claim)]) == (anchor or claim,)


def test_a_hint_cannot_make_a_threshold_the_value(finder):
    found = finder.find("Grids lag beyond 50 rows", [Anchor("src/config.py", "PAGE_SIZE", "50")])
    assert found == (Anchor("src/config.py", "PAGE_SIZE"),)


def test_a_long_run_finds_the_same_through_its_index(finder):
    for number in range(60):
        assert finder.find(f"unknown_name_{number} matters") == ()
    assert finder.find("MAX_RETRIES is 3, says parse_order") == (RETRIES, PARSE)


def test_in_git_ignored_deleted_and_linked_out_files_back_nothing(tmp_path):
    repo = make_repo(tmp_path / "repo")
    write(tmp_path, {"outside.py": "def far_away(): ..."})
    write(
        repo, {".gitignore": "local.py", "local.py": "def mine_only(): ...", "new.py": "def brand_new(): ..."}
    )
    (repo / "link.py").symlink_to(tmp_path / "outside.py")
    found = AnchorFinder(find_project(str(repo))).find("mine_only, brand_new, far_away, local.py, link.py")
    assert found == (Anchor("new.py", "brand_new"),)
