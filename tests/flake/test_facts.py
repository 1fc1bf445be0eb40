"""Nix and Python read the same facts, and the files hold only what the docs describe."""

import itertools
import json
import re

from wheelmoor.tools import facts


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
    reader = f"import {root}/pkgs/builder/lib/facts.nix {{ inherit (import <nixpkgs> {{ }}) lib; }}"
    expression = f"map ({reader} {root}/pkgs/facts) (builtins.fromJSON ''{json.dumps(queries)}'')"
    answers = json.loads(nix("eval", "--json", "--impure", "--expr", expression).stdout)
    for query, answer in zip(queries, answers, strict=True):
        assert {key: value for key, value in answer.items() if value} == facts.facts_for(**query)


def test_every_key_is_documented(root):
    documented = set(re.findall(r"`(\w+)`", (root / "docs/maintainers/facts.md").read_text()))
    assert {key for case in facts.cases() for key in case} - {"edits"} <= documented


def test_the_graph_on_the_cases_that_python_is_tested_on(nix, root):
    file = root / "tests/unit/tools/venv/graph-cases.json"
    expression = f"""let inherit (import <nixpkgs> {{ }}) lib; in map (case:
      lib.mapAttrs
        (name: node: builtins.intersectAttrs case.expected.${{name}} {{
          traits = lib.sort builtins.lessThan (lib.unique node.traits);
          inherit (node.providers) opened;
        }})
        (lib.filterAttrs (name: _: case.expected ? ${{name}})
          (import {root}/pkgs/builder/lib/graph.nix {{ inherit lib; }} {{
            wheels = lib.mapAttrs (name: requires: {{
              inherit name requires; inherit (case) version; file = "native.whl";
            }}) case.requires;
            root = null;
            factsFor =
              import {root}/pkgs/builder/lib/facts.nix {{ inherit lib; }} {root}/pkgs/facts;
            system = "x86_64-linux";
            traits = [ "compiler" ];
          }}))
    ) (builtins.fromJSON (builtins.readFile {file}))"""
    answers = json.loads(nix("eval", "--json", "--impure", "--expr", expression).stdout)
    assert answers == [case["expected"] for case in json.loads(file.read_text())]
