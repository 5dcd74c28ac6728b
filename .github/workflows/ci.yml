name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, tests, messages, examples, window, benches, loom, shuttle, simulator, rayon, difference, sanitizers, platforms, aarch64, windows, web, install, api, released, manifests]
    steps:
      - uses: actions/checkout@v7
        with:
          # The whole history: `api` and `released` read the releases from it.
          fetch-depth: 0
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - name: Install micromamba
        if: contains(fromJSON('["sanitizers", "platforms", "aarch64", "windows", "web"]'), matrix.stage)
        uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Run the checks
        run: PATH="$RUNNER_TEMP/bin:$PATH" bash .ci/run ${{ matrix.stage }}
        env:
          # The runner has Chrome. Ubuntu's Chromium is a snap.
          CHROMIUM: google-chrome

  desktop:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15]
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the line ends of the samples
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      - name: Run the tests
        run: cargo test --locked --workspace --exclude benches --no-fail-fast
