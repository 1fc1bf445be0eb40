"""From a derivation's attributes and a wheel's facts to what is done."""

import csv
import json
import subprocess

import pytest
from wheelmoor.builder.wheel.facts import Wheel
from wheelmoor.core import attributes, record


def settings_of(*words):
    return attributes.settings(attributes.Attributes(words))


def test_flags_add_to_attributes_and_win_over_the_hooks_values():
    flags = ("wheelRepairFlags=--exclude=b", "wheelRepairFlags=--patchelf=mine")
    found = settings_of("wheelRepairExclude=a", "patchelf=ours", *flags, "pythonVerifyFlags=extra")
    assert (found.exclude, found.patchelf, found.modules) == (["a", "b"], "mine", ["extra"])


def test_further_flags_keep_the_named_modules():
    found = settings_of("pythonImportsCheck=named", "pythonVerifyFlags=--env=A=b")
    assert (found.modules, found.environment) == (["named"], ["A=b"])


@pytest.mark.parametrize(
    ("words", "shallow"),
    [((), False), (("pythonVerifyDeep=1",), False), (("pythonVerifyDeep",), True)],
)
def test_false_is_not_unset(words, shallow):
    assert settings_of(*words).shallow == shallow


def test_a_value_of_the_wrong_type_is_named(hook, tmp_path):
    run = hook("verify", tmp_path, pythonVerifyTimeout="long")
    assert run.status == 2 and "`pythonVerifyTimeout` must be a number" in run.err


@pytest.mark.parametrize(
    ("version", "note"), [("2.3.9", "older"), ("2.4", ""), ("2.16.7+cpu", ""), ("2.17", "newer")]
)
def test_edits_get_their_tools_and_say_when_they_were_not_checked(version, note):
    edit = {"file": "a", "from": "@cc@", "alternatives": [{"to": "run @cc@"}]}
    facts = {"checked": ["2.4", "2.16"], "edits": [edit]}
    (made,) = Wheel("demo", version, facts, {"cc": "/bin/cc"}).edits
    assert (made.alternatives[0].old, made.alternatives[0].new) == (b"@cc@", b"run /bin/cc")
    assert note in made.note and bool(note) == bool(made.note)


def test_after_a_build_each_hash_in_record_is_true_or_empty(
    hook, make_wheel, shared_library, tmp_path
):
    files = {
        "demo/libdemo.so": shared_library("int x;"),
        "kept.py": "",
        "edited.py": "",
        "gone.py": "",
    }
    site = tmp_path / "out/lib/python3/site-packages"
    where = {
        "prefix": tmp_path / "out",
        "path": tmp_path / "out",
        "sitePackages": "lib/python3/site-packages",
    }
    plan = {"facts": {"sonames": {"demo/libdemo.so": "libother.so"}}}
    assert hook("install", site, wheel=make_wheel(files), **where).status == 0
    (site / "edited.py").write_text("x = 1")
    (site / "gone.py").unlink()
    assert hook("repair,record", site, plan=plan, **where).status == 0

    with (site / "demo-1.0.dist-info/RECORD").open() as file:
        rows = {name: rest for name, *rest in csv.reader(file)}
    assert "gone.py" not in rows and rows["demo/libdemo.so"] == ["", ""]
    for name in ("kept.py", "edited.py"):
        content = (site / name).read_bytes()
        assert rows[name] == [record.digest([content]), str(len(content))]
    assert b"[libother.so]" in subprocess.check_output(["readelf", "-d", site / "demo/libdemo.so"])


@pytest.mark.parametrize(
    ("route", "advice"),
    [
        ("project", "demo = prev.demo.overridePythonAttrs (old: {\n      wheelRepairExclude"),
        ("uv2nix", "overlay:\n  demo = prev.demo.overrideAttrs (old: {\n    wheelRepairExclude"),
    ],
)
def test_advice_fits_the_route(hook, tree, shared_library, route, advice):
    signed = shared_library("int x;", "-Wl,-rpath,/stale") + b"a signature"
    site = tree("out/site", {"cut.so": signed, "old.so": signed, "demo.py": ""})
    excluded = {"wheelRepairExclude": "old.so"}
    said = hook("repair", site, plan={}, **excluded).err
    assert 'give the package:\n  wheelRepairExclude = [ "old.so" "cut.so" ];' in said

    assert hook("repair,verify", site, plan={"route": "pinned"}, **excluded).status == 0
    packages = [{"name": "demo", "path": str(site.parent)}]
    described = {"environment": {"route": route, "packages": packages, "requires": {"demo": []}}}
    file = tree("nix", {"environment.json": json.dumps(described)}) / "environment.json"
    said = hook("verify", site, environment=file).err
    assert f'{advice} = [ "old.so" "cut.so" ];' in said
    assert said.endswith('  unchecked = [ "demo" ];\n')
