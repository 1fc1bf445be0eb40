# Fails when a pinned file has vanished or changed; newer releases show in the run's summary.
name: Pins

on:
  schedule:
    - cron: "47 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: cachix/install-nix-action@v31
        with:
          github_access_token: ${{ secrets.GITHUB_TOKEN }}

      - name: Compare the pins with their indexes
        shell: bash # With pipefail.
        run: nix run .#pin -- --check pkgs/*/pins/*.json | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
