# This workflow passes actionlint, but has not yet run on GitHub.
# The tests have run on Linux only, so macOS and Windows may fail at first.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash # Git Bash on Windows
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # the oldest that is supported
      - uses: actions/setup-node@v5 # npm installs the pinned Claude Code client
        with:
          node-version: 22
      - name: Name the runner's Chrome for the dashboard's tests
        run: |
          case "$RUNNER_OS" in
            Linux) browser=$(command -v google-chrome) ;;
            macOS) browser='/Applications/Google Chrome.app/Contents/MacOS/Google Chrome' ;;
            Windows) browser='C:/Program Files/Google/Chrome/Application/chrome.exe' ;;
          esac
          echo "TEST_BROWSER=$browser" >> "$GITHUB_ENV"
      - run: scripts/test
