# shellcheck shell=sh
# Finding a Python. The launcher sources this when it remembers none that works; so does scripts/test.

# Prints the real interpreter, past version managers' slow shims and a project's virtual environment.
probe='import os, sys
if sys.version_info < (3, 11): sys.exit(1)
import sqlite3
sys.stdout.buffer.write(os.fsencode(os.path.realpath(sys._base_executable).replace(os.sep, "/")))'

no_python='dreamhooks needs Python 3.11 or newer (with its sqlite3 module) and found none.'
no_python="$no_python Install one from python.org or your package manager, or install uv"

try_python() {
  [ -f "$1" ] && [ -x "$1" ] || return 1
  if [ "$1" = /usr/bin/python3 ] && [ -x /usr/bin/xcode-select ]; then
    # Without the developer tools, macOS answers with an install dialog.
    /usr/bin/xcode-select -p >/dev/null 2>&1 || return 1
  fi
  python=$(cd / && "$1" -I -S -c "$probe" </dev/null 2>/dev/null) && [ -x "$python" ]
}

try_path() {
  folders=$PATH:
  while [ -n "$folders" ]; do
    folder=${folders%%:*}
    folders=${folders#*:}
    case $folder in
      /*) ;;
      *) continue ;; # a relative entry would run a program from the user's project
    esac
    for name; do
      # shellcheck disable=SC2086 # a name may be a pattern
      for candidate in "$folder"/$name; do
        try_python "$candidate" && return
      done
    done
  done
  return 1
}

try_uv() {
  command -v uv >/dev/null &&
    try_python "$(cd / && uv python find --system '>=3.11' </dev/null 2>/dev/null)"
}

# Sets $python, or fails.
find_python() {
  try_path python3 || try_path 'python3.1[1-9]' 'python3.[2-9][0-9]' python py || try_uv
}

download_python() {
  command -v uv >/dev/null || return 1
  echo "dreamhooks: downloading Python with uv, once." >&2
  (cd / && UV_PYTHON_INSTALL_BIN=0 uv python install 3.13 </dev/null >&2) && try_uv
}

# A cache that cannot be written only costs time.
remember() {
  (umask 077 && mkdir -p "$cache" && printf '%s\n' "$2" >"$cache/$1.$$" && mv -f "$cache/$1.$$" "$cache/$1") 2>/dev/null
}

# Sets $python for the launcher's $event, or says what is missing and exits.
require_python() {
  case $event in
    '' | UserPromptExpansion) find_python || download_python ;;
    SessionStart) find_python ;;
    *)
      [ "$python" != none ] || exit 0 # only the next session or command searches again
      find_python
      ;;
  esac || report_no_python
  remember python "$python"
  [ ! -e "$cache/no-python-reported" ] || rm -f "$cache/no-python-reported" 2>/dev/null
}

report_no_python() {
  remember python none
  case $event in
    '')
      echo "$no_python, then run this again." >&2
      exit 1
      ;;
    UserPromptExpansion)
      printf '{"hookSpecificOutput": {"hookEventName": "%s", "additionalContext": "%s"}}\n' "$event" \
        "<dreamhooks-result>$no_python, then type /dream again.</dreamhooks-result>"
      ;;
    SessionStart)
      if [ ! -e "$cache/no-python-reported" ]; then
        printf '{"systemMessage": "%s, then type /dream."}\n' "$no_python"
        remember no-python-reported yes
      fi
      ;;
  esac
  exit 0
}
