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
        stage: [lint, tests, examples, window, benches, loom, shuttle, simulator, rayon, difference, sanitizers, platforms, aarch64, install, api, released, manifests]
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
        if: matrix.stage == 'sanitizers' || matrix.stage == 'platforms' || matrix.stage == 'aarch64'
        uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Run the checks
        run: PATH="$RUNNER_TEMP/bin:$PATH" bash .ci/run ${{ matrix.stage }}
