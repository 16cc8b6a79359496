name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20]
        include:
          - os: ubuntu-latest
            node: 24
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm test

  full:
    runs-on: ubuntu-latest
    container:
      image: node:20-bookworm
      # Codex's sandbox makes namespaces and mounts, which Docker's default profiles deny.
      options: --privileged
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - name: Let Codex's sandbox start
        # The setting is the runner's own, which a privileged container can write. The image has no sysctl.
        run: echo 0 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - run: .ci/run
