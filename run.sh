#!/usr/bin/env bash
# ./run.sh        set up, then go from generated speech to a ranked model
# ./run.sh test   set up, then lint, check types and imports, and test (further arguments go to pytest)
# ./run.sh ARGS   set up, then run: ressenti ARGS
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv

find_python() {
  for python in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  echo "error: Ressenti needs Python 3.11 or later. Install it, or set PYTHON to its path." >&2
  exit 2
}

# Installs the package with an extra, unless that was done for these very dependencies.
set_up() {
  local stamp=$venv/installed-$1 wanted python
  wanted=$(echo "$root" | cat - "$root/pyproject.toml" "$root/constraints.txt" | cksum)
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  echo "Installing into $venv. The first time, this takes a few minutes and about 7 GB."
  if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    python=$(find_python)
    "$python" -m venv "$venv"
  fi
  "$venv/bin/python" -m pip install --quiet --constraint "$root/constraints.txt" --editable "${root}[$1]"
  echo "$wanted" >"$stamp"
}

ressenti() { "$venv/bin/python" -m ressenti "$@"; }

step() {
  printf '\n$ ressenti %s\n' "$*"
  ressenti "$@"
}

if [[ ${1-} == test ]]; then
  set_up dev >&2
  cd "$root"
  export PATH=$venv/bin:$PATH
  ruff check .
  ruff format --check .
  mypy
  lint-imports
  OMP_NUM_THREADS=1 pytest --quiet --numprocesses auto --maxprocesses 4 -rs "${@:2}"
elif (($#)); then
  set_up egemaps >&2
  ressenti "$@"
else
  set_up egemaps >&2
  cd "$root"
  step corpus fetch demo demo-trace demo-speech
  step pretrain tiny --data demo-speech --out demo/tiny
  step evaluate demo/tiny demo/tiny/checkpoint_init.pt mel --suite demo --out demo/results
  step leaderboard show --results demo/results
  step leaderboard build --results demo/results --out demo/site
fi
