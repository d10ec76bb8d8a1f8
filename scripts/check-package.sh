#!/usr/bin/env bash
# Installs the package outside the checkout as a user would, and uses it: alone, in a browser, from git, and in
# examples/testing. The tarball is made from the last build; the git install takes the last commit. It needs Chromium.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/node_modules/.bin
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
cd "$root"

fail() {
  echo "$1" >&2
  exit 1
}

# Not through npx, which would look for a missing command in the registry.
cairn() { node_modules/.bin/cairn "$@"; }

install() { npm install --no-audit --no-fund --prefer-offline "$@"; }

# Takes an exit code, some text, and a command that must give both.
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  echo "$output"
  [[ $status == "$1" && $output == *"$2"* ]] || fail "Expected exit code $1 and \"$2\" from: ${*:3}"
}

# Takes a name for a new project, and what to give to `npm install`. It leaves the shell in that project.
enter_project() {
  echo "== Installing from $1"
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  echo '{ "private": true }' >package.json
  install "$2"
  [[ -f node_modules/cairn-physics/dist/types/index.d.ts ]] || fail 'The package has no type declarations.'
  "$tools/tsx" "$root/scripts/first-example.ts" "$root/README.md" >example.mjs
  node example.mjs | tee example.txt
}

# The kernel and the TypeScript give the same hash, so a package that fell back in silence would pass on that alone.
check_demo() {
  local golden output
  golden=$(cairn info "$root/replays/demo.cairn" --json | node -p 'JSON.parse(fs.readFileSync(0)).hash')
  output=$(NODE_OPTIONS="--import=\"$root/scripts/count-kernel-calls.js\"" cairn demo)
  echo "$output"
  [[ $output =~ Hash\ +$golden ]] || fail "The demo's hash is not $golden, that of replays/demo.cairn."
  [[ $output =~ Kernel\ calls:\ [1-9][0-9]{3} ]] || fail 'The demo did not run on the kernel.'
}

check_tarball() (
  enter_project tarball "$tarball"
  check_demo
  [[ -f node_modules/cairn-physics/CHANGELOG.md ]] || fail 'The package has no changelog.'
  for peer in $(node -p 'Object.keys(require("cairn-physics/package.json").peerDependenciesMeta).join(" ")'); do
    [[ ! -e node_modules/$peer ]] || fail "The optional peer $peer was installed."
  done
  echo '{ "asset": { "version": "2.0" }, "nodes": [{}] }' >level.gltf
  expect 2 'npm install --save-dev @gltf-transform/core' cairn import level.gltf --out level.json
  expect 0 'ticks agree' cairn verify "$root/test/fixtures/revision-1/yard.cairn"
  cp "$root/examples/testing/game.ts" .
  expect 0 'stay in sync' cairn synctest game.ts --ticks 30

  # The declarations need neither the optional peers nor Node's types.
  printf "import 'cairn-physics%s';\n" '' /colyseus /fixed /net /node /revisions /testing >entries.mts
  "$tools/tsc" --noEmit --strict --module nodenext entries.mts

  for peer in three react @react-three/fiber; do [[ ! -e node_modules/$peer ]] || fail "$peer was installed."; done

  # An old replay brings the sealed engine into the bundle.
  cat >>example.mjs <<END
import { openReplay } from 'cairn-physics/revisions';
const old = Uint8Array.from(atob('$(base64 <"$root/test/fixtures/revision-1/ragdolls.cairn" | tr -d '\n')'), (c) => c.charCodeAt(0));
export default openReplay(old).then((replay) => console.log(replay.verify().message));
END
  node example.mjs >example.txt
  expect 0 '180 ticks agree' cat example.txt
  "$tools/tsx" "$root/scripts/check-vite.ts" example.mjs example.txt
)

# The oldest versions that the peers' ranges allow. The repository's own tests cover the latest.
check_drawing() (
  enter_project drawing "$tarball"
  install three@0.156 @types/three@0.156 react@18.0 react-dom@18.0 @types/react@18 @react-three/fiber@8.15
  cat >draw.mts <<'END'
import { advance, createRoot } from '@react-three/fiber';
import { World } from 'cairn-physics';
import { Bodies, GameProvider } from 'cairn-physics/react';
import { geometriesOf } from 'cairn-physics/three';
import { createElement } from 'react';
import { BoxGeometry, Mesh } from 'three';

const world = new World();
world.createBody({ geometries: geometriesOf(new Mesh(new BoxGeometry()), 'hull') });
const gl = { render() {}, setSize() {}, setPixelRatio() {} };
const size = { width: 1, height: 1, top: 0, left: 0 };
const root = createRoot({} as HTMLCanvasElement).configure({ gl, size, dpr: 1, frameloop: 'never' });
const store = root.render(createElement(GameProvider, { source: world }, createElement(Bodies)));
setInterval(() => {
  advance(0);
  if (world.tick < 10) return;
  console.log(`Meshes: ${store.getState().scene.getObjectsByProperty('isInstancedMesh', true).length}`);
  process.exit();
}, 10);
END
  "$tools/tsc" --noEmit --strict --skipLibCheck --module preserve --types node --typeRoots "$root/node_modules/@types" draw.mts
  "$tools/esbuild" draw.mts --bundle --platform=node --log-level=error --outfile=draw.cjs
  expect 0 'Meshes: 1' timeout 60 node draw.cjs
)

# These tools are not dev dependencies, since every install from git would then fetch them.
check_manifest() (
  echo '== Linting the package'
  mkdir "$scratch/linters"
  cd "$scratch/linters"
  echo '{ "private": true }' >package.json
  install publint@0.3.25 @arethetypeswrong/cli@0.18.5
  node_modules/.bin/publint run "$tarball" --strict
  node_modules/.bin/attw "$tarball" --profile esm-only --format table-flipped --no-definitely-typed
)

check_git() (
  # A repository of its own, since the checkout may be shallow, a worktree or on no branch.
  git init --quiet --bare --initial-branch=main "$scratch/repository.git"
  git -C "$scratch/repository.git" fetch --quiet --depth=1 "$root" HEAD:refs/heads/main
  enter_project git "git+file://$scratch/repository.git"
  cairn --version
)

check_example() (
  echo '== Running examples/testing'
  mkdir "$scratch/example"
  tar -C "$root/examples/testing" --exclude node_modules -cf - . | tar -C "$scratch/example" -xf -
  cd "$scratch/example"
  install "$tarball"
  npm run typecheck
  CI=true npm test
  npm run synctest
  npm run verify

  sed 's/math\.sin/Math.sin/' game.ts >inexact.ts
  expect 1 'Math.sin is called at inexact.ts:' cairn synctest inexact.ts --ticks 100

  mkdir -p matches/more
  cairn record game.ts --ticks 300 --seed a --players 2 --out matches/a.cairn
  cairn record game.ts --ticks 300 --seed b --players 2 --out matches/more/b.cairn
  for shard in 1 2; do
    cairn verify matches --game game.ts --shard "$shard/2" --junit "shard-$shard.xml"
    expect 0 1 grep -c '<testcase' "shard-$shard.xml"
  done
  expect 0 chromium cairn verify matches test/replays --game game.ts --engines node,chromium

  sed 's/BALL_SPEED = 7/BALL_SPEED = 8/' game.ts >faster.ts
  expect 1 createBody cairn verify matches/a.cairn --game faster.ts
  cairn record faster.ts --ticks 300 --seed a --players 2 --out faster.cairn
  expect 1 velocity.z cairn diff matches/a.cairn faster.cairn

  gzip -dc <matches/a.cairn | sed -E '1s/"simulationRevision":[0-9]+/"simulationRevision":9999/' >other.cairn
  expect 3 'revision 9999' cairn verify other.cairn
  cairn migrate other.cairn --game game.ts --out migrated.cairn
  cairn verify migrated.cairn --game game.ts
  cairn diff matches/a.cairn migrated.cairn
)

[[ -f dist/types/index.d.ts ]] || fail 'There is no build. Run: npm run build'

# The git install builds the package anew, which takes as long as all the rest.
check_git >"$scratch/git.log" 2>&1 &
git_check=$!

npm pack --ignore-scripts --loglevel=warn --pack-destination "$scratch"
tarball=$(echo "$scratch"/cairn-physics-*.tgz)
check_manifest
check_tarball
check_drawing
check_example

status=0
wait "$git_check" || status=$?
cat "$scratch/git.log"
exit "$status"
