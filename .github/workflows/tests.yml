name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # Ubuntu's AppArmor profile for bubblewrap is not enough: the tests also use unshare and Codex's own bubblewrap.
      - name: Allow user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Install what the tests need
        id: install
        run: .ci/install

      - name: Lint
        if: runner.os == 'Linux'
        run: make lint

      - name: Test with the pinned Claude Code and Codex
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: make test ARGS="--no-skips -ra"

      - name: Test the fences with the oldest supported versions
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: make test-floors ARGS="--no-skips -ra"
