"""Nix and Python read the same facts, and the files hold only what the docs describe."""

import itertools
import json
import re

from wheelmoor import facts


def test_both_readers_agree(nix, root):
    names = {glob.replace("*", "x") for case in facts.cases() for glob in case["projects"]}
    queries = [
        {"name": name, "version": version, "system": system, "traits": traits}
        for name, version, (system, traits) in itertools.product(
            sorted({*names, "nvidia-cudnn-cu13"}),
            ["1.11.0", "2.6.2", "2.13.0+cpu", "2.16.0+cu130", "3.8", "13.2.86"],
            [("x86_64-linux", ["compiler", "cuda"]), ("aarch64-darwin", [])],
        )
    ]
    reader = f"import {root}/pkgs/builder/facts.nix {{ inherit (import <nixpkgs> {{ }}) lib; }}"
    expression = f"map ({reader} {root}/pkgs/facts) (builtins.fromJSON ''{json.dumps(queries)}'')"
    answers = json.loads(nix("eval", "--json", "--impure", "--expr", expression).stdout)
    for query, answer in zip(queries, answers, strict=True):
        assert {key: value for key, value in answer.items() if value} == facts.facts_for(**query)


def test_every_key_is_documented(root):
    documented = set(re.findall(r"`(\w+)`", (root / "docs/facts.md").read_text()))
    assert {key for case in facts.cases() for key in case} - {"edits"} <= documented
