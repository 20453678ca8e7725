name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: cargo test --locked
      - run: cargo build --locked --release
      - run: node bindings/node/build.mjs
      - uses: actions/upload-artifact@v4
        with:
          name: openclaw-mcp-${{ runner.os }}-${{ runner.arch }}
          path: |
            target/release/openclaw-mcp
            target/release/openclaw-mcp.exe
            bindings/node/*.node
