name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Every check, on the system that .ci/run is written for, with the oldest Node that is supported and a current one.
  checks:
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    runs-on: ubuntu-24.04
    container: node:${{ matrix.node }}-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - run: scripts/check-package.sh

  # The golden replays on each operating system and CPU type.
  determinism:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, engines: "node,bun,deno,chromium,firefox" }
          - { os: ubuntu-24.04-arm, engines: "node,bun,deno" }
          - { os: macos-15, engines: "node,bun,deno,chromium" }
          - { os: macos-15-intel, engines: "node,bun,deno" }
          - { os: windows-2025, engines: "node,bun,deno,chromium" }
          - { os: windows-11-arm, engines: node }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: oven-sh/setup-bun@v2
        if: contains(matrix.engines, 'bun')
      - uses: denoland/setup-deno@v2
        if: contains(matrix.engines, 'deno')
      - run: npm ci --no-audit --no-fund
      - run: node dist/cli.js verify replays --engines "${{ matrix.engines }}" --junit verify.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: verify-${{ matrix.os }}
          path: verify.xml
