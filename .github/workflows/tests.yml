name: tests
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The README's two commands. Tests that need Godot, a browser or another program skip here.
  system:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
          cache: pip
      - run: python -m pip install -e ".[test]"
      - run: python -m pipeline town=A grade=0.25
      - run: python -m pipeline check town=A grade=0.25
      - run: CI= PYTHONUTF8=1 python -m pytest -n 2
        shell: bash

  # Lint, types, and every test with all the programs that it needs.
  full:
    runs-on: ubuntu-latest
    container: python:3.14-trixie
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: .ci/run
