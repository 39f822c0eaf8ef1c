#!/usr/bin/env bash
# Starts the benchmark in the lab. The lab has no network, so a commit that --against names is built first.
set -euo pipefail
source "$(dirname "$0")/../test/lab/paths.sh"

arguments=()
while (($#)); do
  [[ $1 != --against || $# == 1 ]] || set -- "--against=$2" "${@:3}"
  if [[ $1 == --against=* && ! -f ${1#*=} ]]; then
    bundle=$(bash "$LAB_REPO/bench/build-commit.sh" "${1#*=}")
    arguments+=("--against=$bundle")
  else
    arguments+=("$1")
  fi
  shift
done
exec bash "$LAB_REPO/test/lab/run.sh" tsx "$LAB_REPO/bench/main.ts" "${arguments[@]}"
