# This workflow checks the repository's sample archive with the repository's own action.
name: sample

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: ./
        with:
          archive: tests/sample/world.pmtiles
          accept-no-verdict: ${{ contains(github.event.pull_request.labels.*.name, 'tiles reviewed') }}
