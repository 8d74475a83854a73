name: Stand-alone builds

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  ORT_DISABLE_TELEMETRY: "1"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, result: trident-review }
          - { os: macos-latest, result: TRIDENT Review.app }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python packaging/build.py
      - name: Check the build
        run: |
          dist/trident-review/trident doctor
          dist/trident-review/trident score assets/demo/posts.jsonl -o scored.xlsx
          dist/trident-review/trident evaluate assets/demo/posts.jsonl scored.xlsx
      - name: Pack it, keeping links and permissions
        run: tar -czf trident-review.tar.gz -C dist "${{ matrix.result }}"
      - uses: actions/upload-artifact@v4
        with:
          name: trident-review-${{ runner.os }}
          path: trident-review.tar.gz
