# The tests hold the versions of what they install. Once a week, this tries the newest of everything.
name: Newest versions

on:
  schedule:
    - cron: "11 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Make room for the store, and let Nix use its sandbox
        run: |
          sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /usr/share/swift
          sudo install -d -o "$(id -un)" /nix
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Move the versions forward
        run: |
          tests/versions/update
          git diff --stat >>"$GITHUB_STEP_SUMMARY"
          git diff tests/versions

      - name: Run the tests
        run: tests/run
