#!/usr/bin/env bash
# Installs the package outside the checkout as a user would, and runs the demo and the README's first example.
# The tarball is made from the working tree; the git install takes the last commit.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"

# Takes a name for the project, and what to give to `npm install`.
check_install() (
  echo "== Installing from $1"
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  echo '{ "private": true }' >package.json
  npm install --no-audit --no-fund --prefer-offline "$2"
  test -f node_modules/cairn-physics/dist/types/index.d.ts || {
    echo 'The package has no type declarations.' >&2
    exit 1
  }
  # Not through npx, which would look for a missing command in the registry.
  node_modules/.bin/cairn demo
  if [[ -f $root/README.md ]]; then
    "$root/node_modules/.bin/tsx" "$root/scripts/first-example.ts" "$root/README.md" >example.mjs
    node example.mjs
  else
    echo "Skipped the README's first example: there is no README.md."
  fi
)

npm pack --loglevel=warn --pack-destination "$scratch"
check_install tarball "$scratch"/cairn-physics-*.tgz

# A repository of its own, since the checkout may be shallow, a worktree or on no branch.
git init --quiet --bare --initial-branch=main "$scratch/repository.git"
git -C "$scratch/repository.git" fetch --quiet --depth=1 "$root" HEAD:refs/heads/main
check_install git "git+file://$scratch/repository.git"
