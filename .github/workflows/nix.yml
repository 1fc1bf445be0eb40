# The flake on real nixpkgs.
name: Nix

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "23 4 * * 1" # nixos-unstable moves even when this repository does not.
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  nix:
    name: ${{ matrix.task }}, ${{ matrix.system }}, ${{ matrix.nixpkgs }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        task: [check, build]
        system: [x86_64-linux, aarch64-linux, aarch64-darwin]
        nixpkgs: [locked, nixos-unstable]
        include:
          - system: x86_64-linux
            runner: ubuntu-24.04
          - system: aarch64-linux
            runner: ubuntu-24.04-arm
          - system: aarch64-darwin
            runner: macos-15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # A hosted runner promises 14 GB, and torch's closure on Linux takes about 9.
      - name: Make room
        if: runner.os == 'Linux'
        run: |
          sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /usr/share/swift \
            /opt/hostedtoolcache/CodeQL
          sudo docker image prune --all --force
          df -h /

      - uses: cachix/install-nix-action@v31
        with:
          github_access_token: ${{ secrets.GITHUB_TOKEN }}

      - name: Move to nixos-unstable
        if: matrix.nixpkgs == 'nixos-unstable'
        run: |
          sed -i.bak -E 's|(github:NixOS/nixpkgs/)[^"]+|\1nixos-unstable|' flake.nix
          rm flake.nix.bak
          grep -F github:NixOS/nixpkgs/nixos-unstable flake.nix
          nix flake update

      - name: Check the flake
        if: matrix.task == 'check'
        run: nix flake check --no-update-lock-file --keep-going --print-build-logs

      # One package at a time, with the store emptied after each group that shares a closure.
      - name: Build the packages
        if: matrix.task == 'build'
        env:
          SYSTEM: ${{ matrix.system }}
        run: |
          groups=("wheelmoor pytorch-bin tensordict torchvision-wheel torchaudio-wheel")
          case $SYSTEM in
            x86_64-linux) groups+=("pytorch-bin-cpu paddlepaddle paddlepaddle-gpu") ;;
            aarch64-darwin) groups+=(paddlepaddle) ;;
            aarch64-linux) ;; # PaddlePaddle 3 has no wheel for it on the default index.
          esac
          status=0
          for group in "${groups[@]}"; do
            for package in $group; do
              if ! nix build ".#$package" --no-update-lock-file --no-link --print-build-logs; then
                echo "::error::$package did not build"
                status=1
              fi
            done
            nix store gc
          done
          exit "$status"
