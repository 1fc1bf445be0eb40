"""Follows the task pages on models and on a service word for word, as test_docs.py does."""

import json
import os
import shlex
import subprocess

import pytest
import test_docs
from test_docs import steps_of

follow, guess = test_docs.follow, test_docs.guess
project, stand_in = test_docs.project, test_docs.stand_in


@pytest.mark.full
def test_service(follow, guess, scratch, nix, stand_in):
    (machine := scratch / "machine").mkdir()
    (machine / "flake.nix").write_text(
        f"""{{
          inputs.nixpkgs.url = "path:{stand_in}";
          inputs.guess.url = "git+file://{guess}";
          outputs = {{ nixpkgs, guess, ... }}: {{
            nixosConfigurations.server = nixpkgs.lib.nixosSystem {{
              system = "x86_64-linux";
              specialArgs = {{ inherit guess; }};
              modules = [ ./guess.nix ];
            }};
          }};
        }}"""
    )
    follow("cd ../machine", *steps_of("run-a-service"))
    unit = ".#nixosConfigurations.server.config.systemd.services.guess"
    options = ("--override-input", "guess/nixpkgs", f"path:{stand_in}", "--json", unit)
    service = json.loads(nix("eval", *options, cwd=machine).stdout)
    inputs = "unit: builtins.attrNames (builtins.getContext unit.serviceConfig.ExecStart)"
    (derivation,) = json.loads(nix("eval", *options, "--apply", inputs, cwd=machine).stdout)
    nix("build", "--no-link", f"{derivation}^out")

    settings = service["serviceConfig"]
    assert settings["DynamicUser"]
    assert service["environment"]["HOME"] == f"/var/lib/{settings['StateDirectory']}"
    stranger = {"user": 61184, "group": 61184, "extra_groups": []} if os.getuid() == 0 else {}
    command = shlex.split(settings["ExecStart"])
    said = subprocess.check_output(command, cwd="/", env=service["environment"], **stranger)
    assert said == b"de\n"
