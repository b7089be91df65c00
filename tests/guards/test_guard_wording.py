import pytest

from dreamhooks._core.guard_string import guard_string
from dreamhooks._guards.from_wording import guard_for


@pytest.mark.parametrize(
    ("rule", "condition"),
    [
        ("pnpm, not npm", "deny run npm"),
        ("Always use pnpm instead of npm or yarn.", "deny run npm; run yarn"),
        ("Don’t use npm, pnpm is our package manager", "deny run npm"),
        ("Never run npm install; use pnpm install.", "deny run npm install"),
        ("Use uv rather than pip.", "deny (direct) run pip|pip3"),
        ("Use python3, not python.", "deny run python"),
        ("Use `uv run pytest`, not `pytest`.", "deny (direct) run pytest"),
        ("Use `npx prisma migrate`, not `prisma migrate`.", "deny (direct) run prisma migrate"),
        ("Don't run pytest directly.", "deny (direct) run pytest"),
        ("Never push directly to main.", "deny run git push main"),
        ("Never run `./deploy.sh prod`.", "deny run deploy.sh prod"),
        ("not with --no-verify", "deny run git --no-verify; run git commit -n"),
        ("Never commit with --no-verify.", "deny run git commit --no-verify"),
        ("Use --force-with-lease, not --force.", "deny run git push --force"),
        ("Never force-push.", "deny run git push --force"),
        ("No --no-verify please", "deny run git --no-verify; run git commit -n"),
        ("No force pushes", "deny run git push --force"),
        ("never edit generated/", "deny edit generated/"),
        ("Never modify the migrations directory.", "deny edit migrations/"),
        (
            "Do not edit package-lock.json or yarn.lock by hand.",
            "deny edit package-lock.json; edit yarn.lock",
        ),
        ("The `dist/` folder is built, so never edit it.", "deny edit dist/"),
        ("No, generated/ comes from codegen, never edit it by hand.", "deny edit generated/"),
        ("Please don't edit the generated folder", "deny edit generated/"),
        ("Don't touch anything in vendor", "deny edit vendor/"),
        ("Never modify the .env file", "deny edit .env"),
        ("Don't bypass the hooks with --no-verify.", "deny run git --no-verify; run git commit -n"),
        ("Commit again, without --no-verify", "ask run git --no-verify; run git commit -n"),
        ("npm is banned, use pnpm", "deny run npm"),
        ("I told you: use pnpm", "deny run npm; run yarn"),
        ("We use uv here.", "deny (direct) run pip|pip3 install"),
        ("Use `pnpm tsc`, not `tsc`.", "deny (direct) run tsc"),
        ("Never push to main without asking.", "ask run git push main"),
        ("Don't run npm install in web/.", "ask run npm install"),
    ],
)
def test_what_a_rule_forbids(rule, condition):
    assert guard_string(guard_for(rule).as_check(rule)) == f"guard: {condition}"


@pytest.mark.parametrize(
    "rule",
    [
        "Prices are integer cents.",
        "Don't forget to run npm test.",
        "Never skip `npm test`.",
        "Do not make changes to the API.",
        "Use `const`, not `var`.",
        "Use `pytest -x`, not `pytest`.",
        "Don't change user.id.",
        "It's not git that fails.",
        "I did not run npm install.",
        "Why pnpm, not npm?",
        "Use pnpm build for the docs.",
        "Use pnpm. npm is fine for global tools.",
        "They use yarn.",
        "Don't forget to build with --no-cache.",
        "It fails without --no-cache.",
        "Don't touch anything in production.",
        "Don't change vendor prices.",
        "Never run `a | b`.",
        "never edit " + "a/" * 500_000,
        "not " * 250_000,
    ],
    ids=lambda rule: rule[:40],
)
def test_what_is_in_doubt_gets_no_guard(rule):
    assert guard_for(rule) is None
