# What .ci/run cannot do on Linux: the tests of files on Windows and macOS, and the ZIP on Windows.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -e ".[dev]"
      - run: pytest -n auto @packaging/tests-of-files.txt

  build-zip:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: pip install uv .
      - run: python packaging/build_zip.py
      - uses: actions/upload-artifact@v4
        with:
          name: zip
          path: dist/*.zip
          compression-level: 0
          retention-days: 7

  use-zip:
    needs: build-zip
    runs-on: windows-latest
    timeout-minutes: 30
    env:
      FOLDER: ধানের পাতা 2027
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v5
        with:
          name: zip
      - run: python -m zipfile --extract ./*.zip "$FOLDER"
      - run: python packaging/check_zip.py "$FOLDER"

  attach:
    if: github.event_name == 'release'
    needs: [test, use-zip]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: zip
      - run: gh release upload "$TAG" ./*.zip --clobber
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
