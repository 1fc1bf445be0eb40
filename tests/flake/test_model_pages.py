"""Follows the task pages on models and on a service word for word, as test_docs.py does."""

import json
import math
import os
import re
import shlex
import subprocess
import sys

import pytest
import test_docs
from conftest import ROOT
from test_docs import TASKS, steps_of

follow, project, stand_in = test_docs.follow, test_docs.project, test_docs.stand_in


@pytest.mark.full
def test_pinning_a_model(follow, project, scratch):
    assert "pinned models" in follow(*steps_of("pin-a-model"), "nix build")
    offline = ["unshare", "--map-root-user", "--net", project / "result/bin/words", "Offline"]
    assert b"off ##line" in subprocess.check_output(offline, env={"HOME": scratch / "nobody"})
    assert not (scratch / "nobody").exists()


@pytest.mark.full
def test_service(follow, project, scratch, nix, stand_in):
    *for_the_project, for_the_machine = steps_of("run-a-service")
    follow(*for_the_project)
    (machine := scratch / "machine").mkdir()
    (machine / "flake.nix").write_text(
        f"""{{
          inputs.nixpkgs.url = "path:{stand_in}";
          inputs.embed.url = "git+file://{project}";
          outputs = {{ nixpkgs, embed, ... }}: {{
            nixosConfigurations.server = nixpkgs.lib.nixosSystem {{
              system = "x86_64-linux";
              specialArgs = {{ inherit embed; }};
              modules = [ ./embed.nix ];
            }};
          }};
        }}"""
    )
    follow("cd ../machine", for_the_machine)
    options = ("--override-input", "embed/nixpkgs", f"path:{stand_in}", "--json")
    options += (".#nixosConfigurations.server.config",)
    config = json.loads(nix("eval", *options, cwd=machine).stdout)
    inputs = "config: builtins.attrNames (builtins.getContext (builtins.toJSON config))"
    (derivation,) = json.loads(nix("eval", *options, "--apply", inputs, cwd=machine).stdout)
    nix("build", "--no-link", f"{derivation}^out")

    service = config["systemd"]["services"]["embed"]
    address = re.search(r"\$ curl '(.*)Hello'", (TASKS / "run-a-service.md").read_text())[1]
    job = {
        "command": shlex.split(service["serviceConfig"]["ExecStart"]),
        "variables": service["environment"],
        "user": 61184 if os.getuid() == 0 else None,
        "addresses": [address + text for text in ("A+small+dog", "A+puppy", "Quarterly+taxes")],
    }
    alone = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    command = [*alone, sys.executable, ROOT / "tests/workloads/ask_service.py", json.dumps(job)]
    dog, puppy, taxes = json.loads(subprocess.check_output(command, timeout=300))
    assert len(dog) == 384 and math.dist(dog, puppy) < math.dist(dog, taxes)
