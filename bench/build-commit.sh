#!/usr/bin/env bash
# Builds a commit of the current repository with that commit's own dependencies, and prints the bundle's path.
set -euo pipefail
source "$(dirname "$0")/../test/lab/paths.sh"

commit=$(git rev-parse --verify --quiet --end-of-options "$1^{commit}") || fail "$1 is neither a file nor a commit"
folder=$LAB_CACHE/builds/$commit

if [[ ! -e $folder/built ]]; then
  rm -rf "$folder"
  mkdir -p "$folder"
  git archive "$commit" | tar -x -C "$folder"
  # The package's prepare script makes the bundle.
  npm --prefix "$folder" ci --include=dev --no-audit --no-fund >&2 || fail "could not install and build $1"
  touch "$folder/built"
fi
echo "$folder/dist/kube-proxy-exporter.js"
