import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamhooks._core.errors import UsageError
from dreamhooks._guards.guard import command_pattern, path_pattern
from dreamhooks._guards.matching import caught_by, path_matches
from dreamhooks._guards.steps import MAX_COMMAND_CHARS, Checkout, steps_of
from dreamhooks._shell.syntax import simple_commands


def match(patterns, tool="Bash", cwd="/shop", root="/shop", **arguments):
    steps = steps_of(tool, arguments, str(cwd), Checkout(str(root), "topic"))
    return next(filter(None, (caught_by(pattern, step) for step in steps for pattern in patterns)), "")


def stops(pattern, command):
    return bool(match([command_pattern(pattern)], command=command))


@pytest.mark.parametrize(
    "command",
    [
        "npm install",
        "cd web && npm install",
        "make || npm install; ls",
        "ls\nnpm install &",
        "yes | npm install 2>&1 | tail -5",
        "(cd web; npm install)",
        "{ npm install; }",
        'echo "$(npm install)"',
        "echo `npm install`",
        "diff <(npm install) log",
        "CI=1 NAME='a b' npm install",
        "sudo -u deploy env -u HOME A=1 time -p npm install",
        "timeout -s KILL 60 nice -n 5 npm install",
        "ls | xargs -I {} npm install {}",
        "find . -name package.json -exec npm install \\;",
        "bash -lc 'cd web && npm install'",
        "bash -euo pipefail -c \"sh -c 'npm install'\"",
        "eval 'npm install'",
        "/usr/local/bin/npm install",
        "npm.cmd install",
        "npm --prefix web --silent install",
        "\\npm 'install'",
        "npm \\\n  install",
        "2>log npm install",
        "if true; then npm install; fi",
        "for d in a b; do npm install; done",
        "case $1 in a) ls;; b|c) npm install;; esac",
        "cat <<'EOF' > notes\nit's (unbalanced\nEOF\nnpm install",
        "cat <<-EOF\n\t$(npm install)\n\tEOF",
        "bash <<'EOF'\nnpm install\nEOF",
        "echo $((1 << 2)) ${a:-)} $'it\\'s'\nnpm install",
        "npm install # it's needed",
        "npm i -D left-pad",
        "function setup { npm install; }; setup",
        "if [[ -f a && ( $b =~ ^(c|d)$ ) ]]; then npm install; fi",
        "[[ -n $(npm install) ]]",
        "find . -name package.json -execdir npm install \\;",
    ],
)
def test_a_command_is_caught_wherever_the_shell_would_run_it(command):
    assert stops("npm install", command)


@pytest.mark.parametrize(
    "command",
    [
        "pnpm install",
        "echo npm install",
        "echo 'a && npm install'",
        'git commit -m "Replace npm install; npm install was slow"',
        "git commit -m \"$(cat <<'EOF'\nIt's gone :)\nnpm install\n`npm install`\nEOF\n)\"",
        "cat > README.md <<EOF\nnpm install\nEOF",
        "echo '$(npm install)' \"\\$(npm install)\"",
        "ls # ; npm install",
        "grep -r npm install",
        "npm run install",
        "npm --prefix install test",
        "npm install --help",
        "command -v npm install",
        "steps=(npm install)",
        "bash script.sh -c 'npm install'",
        "ls > npm install",
        "./npm-wrapper install",
        "npm install 'unclosed",
        "(npm install",
        "npm install )",
        "$(" * 5_000 + "npm install" + ")" * 5_000,
        "npm install " + "x" * MAX_COMMAND_CHARS,
    ],
    ids=lambda command: command[:40],
)
def test_mentions_and_what_does_not_parse_are_let_through(command):
    assert not stops("npm install", command)


@pytest.mark.parametrize(
    ("pattern", "command", "caught"),
    [
        ("npm", "npm test", True),
        ("npm", "npm --version", False),
        ("npm", "npm() { pnpm; }", False),
        ("git commit --no-verify|-n", "git -C web -c a=b commit -m x --no-verify", True),
        ("git commit --no-verify|-n", "git commit -anm x", True),
        ("git commit --no-verify|-n", "git commit -m --no-verify", False),
        ("git commit --no-verify|-n", "git commit -am '-n is gone'", False),
        ("git commit --no-verify|-n", "git commit -mnew", False),
        ("git commit --no-verify|-n", "git commit -- -n", False),
        ("git commit --no-verify|-n", "git log -n 3 commit", False),
        ("git push --force", "git push --force-with-lease", False),
        ("git push main", "git push origin main", True),
        ("git push main", "git push origin main-fix", False),
        ("git push main", "git push -u origin HEAD:main", True),
        ("rm -rf", "rm -f -r build", True),
        ("rm -rf", "rm -f build", False),
        ("find -name", "find . -maxdepth 1 -newer a", False),
        ("--no-verify", "git push --no-verify", True),
        ("--no-verify", "echo --no-verify", False),
        ("pip install", "python3 -m pip install x", True),
        ("pip install", "uv pip install x", False),
        ("python", "uv run python x.py", False),
        ("python*", "python3.12 x.py", True),
        ("sudo", "sudo ls", True),
        ("npm", "[[ $manager =~ (npm|yarn) || npm == $other ]]", False),
        ("pip install", "python -u -m pip install x", True),
        ("pip install", "python tool.py -m pip install x", False),
        ("rm -rf", "rm -R --force build", True),
        ("git push --force", "git push origin +main", True),
        ("git push --force", "git push -uf origin topic", True),
        ("git push main", "git push origin HEAD:refs/heads/main", True),
        ("git push --no-verify", "git push -n", False),
        ("prisma db push", "npx -y prisma@6 db push", True),
        ("prisma db push", "pnpm --filter api exec prisma db push", True),
        ("prisma db push", "pnpm add prisma db push", False),
        ("tsc", "npx tsc", True),
        ("prisma db push", "pnpm --filter api prisma db push", True),
        ("eslint", "yarn eslint .", True),
        ("rm", "pnpm rm left-pad", False),
        ("npm", "yarn npm publish", False),
        ("black", "uv run black .", True),
        ("black", "uv run --with black ruff format", False),
        ("black", "uv add black", False),
        ("black", "uv run pytest -k black", False),
        (
            "alembic downgrade",
            "uv --directory api run --frozen --env-file .env -- alembic downgrade -1",
            True,
        ),
        ("alembic downgrade", "poetry -C api run env A=1 alembic downgrade base", True),
        ("alembic downgrade", "poetry run bash -c 'alembic downgrade base'", True),
        ("alembic downgrade", "poetry run alembic upgrade head", False),
        ("python manage.py flush", "uv run python manage.py flush", True),
        ("gh pr reviews", "gh pr view --json reviews", False),
        ("docker image prune", "docker image ls --format prune", False),
        ("docker compose down", "docker compose -f a.yml down", True),
        ("npm install lodash", "npm install zod lodash", True),
        ("git push --force", "rtk git push --force", True),
        ("git push --force", "any-wrapper git push --force", True),
        ("git push --force", "mise exec node@20 -- git push --force", True),
        ("git push", "man git push", False),
        ("pytest", "python3 -m pytest", True),
        ("bun run verify", "bun verify", True),
        ("npm test", "npm run test", True),
        ("bun test", "bun run test", False),
        ("cargo publish", "cargo +nightly publish", True),
        ("kubectl delete --namespace=prod", "kubectl --namespace prod delete pod a", True),
    ],
)
def test_subcommands_and_flags(pattern, command, caught):
    assert stops(pattern, command) == caught


@pytest.mark.parametrize(
    ("glob", "path", "caught"),
    [
        ("generated/", "generated/api.ts", True),
        ("generated/", "web/generated/a/b.ts", True),
        ("generated/", "generated", False),
        ("generated/", "regenerated/a.ts", False),
        ("src/gen/", "web/src/gen/a.ts", False),
        ("/dist", "web/dist/a.js", False),
        ("*.lock", "web/yarn.lock", True),
        ("*.lock", "yarn.lock.md", False),
        ("src/**/*.pb.go", "src/a.pb.go", True),
        ("src/*.go", "src/a/b.go", False),
        ("app/[id]/", "app/[id]/page.tsx", True),
        ("*a" * 90 + "b", "a" * 4_000, False),
        ("**/a/" * 35 + "b", "a/" * 2_000, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_paths_match_as_in_gitignore(glob, path, caught):
    assert path_matches(glob, path) == caught


def test_only_edits_inside_the_checkout_count(tmp_path):
    root = tmp_path.resolve() / "generated" / "shop"
    root.mkdir(parents=True)
    (tmp_path / "link").symlink_to(root)

    def caught(tool, path):
        return match(["edit generated/"], tool, root / "web", root, file_path=str(path))

    assert caught("Write", "../generated/a.ts") == "generated/a.ts"
    assert caught("Edit", tmp_path / "link/generated/a.ts") == "generated/a.ts"
    assert not caught("Read", root / "generated/a.ts")
    assert not caught("Edit", root / "generated/../a.ts")
    assert not caught("Edit", root.parent / "a.ts")
    assert not caught("Edit", "/\0")


def edited(command):
    return match(["edit generated/"], command=command)


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ README.md generated/a.ts",
        "sed -Ei.bak -e s/a/b/ generated/a.ts",
        "sed -i '' s/a/b/ generated/a.ts",
        "sed --expression=s/a/b/ generated/a.ts --in-place",
        "sudo sed -ne p -i /shop/generated/a.ts",
        "echo x >generated/a.ts",
        "printf '%s' x 1>> 'generated/a.ts' 2>&1",
        "cat > generated/a.ts <<'EOF'\nx\nEOF",
        "tee -a generated/a.ts <<< x",
        "cat <<EOF | sudo tee generated/a.ts >/dev/null\nx\nEOF",
        "cd web && cd ../generated && sed -i s/a/b/ a.ts",
        "cd $HOME; echo x > /shop/generated/a.ts",
    ],
)
def test_an_edit_by_hand_is_caught_in_a_command(command):
    assert edited(command) == "generated/a.ts"


@pytest.mark.parametrize(
    "command",
    [
        "echo building; openapi schema.json > generated/a.ts",
        "echo building || openapi | tee generated/a.ts",
        "echo y | openapi | tee generated/a.ts",
        'echo "$(openapi)" > generated/a.ts',
        "python <<EOF > generated/a.ts\nprint(1)\nEOF",
        "sed s/a/b/ template.ts > generated/a.ts",
        "sed -n '/import/p' generated/a.ts",
        "sed -i s/generated/built/ README.md",
        "sed -i .bak s/generated/built/ README.md",
        "sed -i -f generated/a.sed README.md",
        "echo generated/a.ts > list.txt",
        "echo 'x > generated/a.ts'",
        "cat > notes.md <<EOF\necho x > generated/a.ts\nEOF",
        "echo x 2> generated/a.ts",
        "echo x > $OUT/generated/a.ts",
        "echo x > ~/generated/a.ts",
        "cd /tmp && echo x > generated/a.ts",
        "cd $(mktemp -d) && echo x > generated/a.ts",
        "(cd generated && ls); echo x > a.ts",
        "cd generated && ls && cd - && echo x > a.ts",
        "cd generated; find ../web -exec sed -i s/a/b/ {} +",
    ],
)
def test_reading_regenerating_and_writing_elsewhere_are_no_edits(command):
    assert not edited(command)


@pytest.mark.parametrize("typed", ["", "*", "(a+)+$", "^npm.*x", "a | b", "a; b", "A=1", "x" * 201, "* --"])
def test_code_and_regular_expressions_are_no_command_patterns(typed):
    with pytest.raises(UsageError):
        command_pattern(typed)


@pytest.mark.parametrize("typed", ["", "**", "/", "(a+)+$", "../x", "~/x", "a;b"])
def test_nor_are_they_path_patterns(typed):
    with pytest.raises(UsageError):
        path_pattern(typed)


RUNNING = [
    lambda inner: f"cd web && {inner}",
    lambda inner: f"{inner}\nls | wc",
    lambda inner: f"( {inner}\n)",
    lambda inner: f'echo "a $( {inner}\n) b"',
    lambda inner: f"A=1 sudo bash -c {shlex.quote(inner)}",
    lambda inner: f"if true; then {inner}\nfi",
]
QUOTING = [
    lambda inner: f"echo {shlex.quote(inner)}",
    lambda inner: f"git commit -m {shlex.quote(inner)}",
    lambda inner: f"cat <<'END{len(inner)}'\n{inner}\nEND{len(inner)}",
]
SHELL_TEXT = st.lists(
    st.sampled_from([*" \n\t;&|()<>{}'\"`$\\#=-", "npm", "case a in ", "<<E", "sh -c ", "sed -i ", "cd "])
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(RUNNING + QUOTING), max_size=3), st.text(max_size=12))
def test_a_nested_command_is_caught_unless_some_layer_quotes_it(layers, package):
    command = f"npm install {shlex.quote(f'x{package}')}"
    for layer in layers:
        command = layer(command)

    assert stops("npm install", command) == all(layer in RUNNING for layer in layers)


@settings(max_examples=300)
@given(st.lists(st.text(max_size=8), min_size=1, max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert simple_commands(shlex.join(["ls", *words])) == [["ls", *words]]


@settings(max_examples=500)
@given(SHELL_TEXT.map("".join))
def test_any_soup_of_syntax_ends_and_is_caught_only_for_a_program_that_it_names(soup):
    caught = match(["run npm", "edit generated/"], command=soup)

    assert caught.split()[:1] in ([], ["npm"])
