"""`wheelmoor verify`: Requires-Dist against what the runtime closure holds."""

import pytest


def distribution(name, version, *requires, more=""):
    lines = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    text = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}{lines}"
    return {f"{name}-{version}.dist-info/METADATA": text}


@pytest.fixture
def verify(wheelmoor, tree):
    def run(requires, dependencies, *options, more=""):
        site = tree("site", distribution("demo", "1.0", *requires, more=more))
        return wheelmoor("verify", "--site", site, "--path", tree("deps", dependencies), *options)

    return run


def test_met_requirements_pass(verify):
    dependencies = {
        **distribution("Some_Name", "2.0rc1", "unchecked"),
        **distribution("local", "2.13.0+cpu"),
        "old-1.5.egg-info": "Name: old\nVersion: 1.5\n",
    }
    requires = ["some.name>=1", "local==2.13.0", "old (<2)", "absent; extra == 'docs'"]
    assert verify(requires, dependencies).out.endswith("3 requirements\n")


def test_every_unmet_requirement_is_listed_with_its_remedy(verify):
    result = verify(["pytest", "dep==3.3.0"], distribution("dep", "3.4.0"))
    assert result.status == 1
    assert "pytest: demo requires it, but it is not among the runtime dependencies" in result.err
    assert "dep==3.3.0: demo requires it, but version 3.4.0 is installed" in result.err
    assert "--relax dep" in result.err


def test_relax_lifts_the_bound_but_not_the_requirement(verify):
    assert verify(["my-dep==1"], distribution("my_dep", "2"), "--relax=My_Dep").status == 0
    assert verify(["absent==1"], {}, "--relax=absent").status == 1


def test_ignore_takes_globs_but_not_prefixes(verify):
    assert verify(["gpu_a", "gpu-b>1"], {}, "--ignore-requirement=gpu-*").status == 0
    result = verify(["gpu_a"], {}, "--ignore-requirement=gpu")
    assert result.status == 1
    assert "--ignore-requirement gpu matches nothing" in result.out


def test_extras_bring_in_their_requirements(verify):
    toolkit = distribution(
        "toolkit",
        "1",
        "blas==2; extra == 'blas'",
        "fft; extra == 'fft'",
        "toolkit[blas,all]; extra == 'all'",
    )
    result = verify(["toolkit[all]"], toolkit)
    assert "blas==2: toolkit[blas] requires it" in result.err
    assert "fft" not in result.err
    assert verify(["toolkit[all]"], distribution("blas", "2")).status == 0


def test_markers_are_those_of_the_packages_interpreter(verify, other_python):
    requires = ["old; python_version < '3.8'", "new; python_version >= '3.8'"]
    assert verify(requires, {}).err.endswith("failed: new\n")
    assert verify(requires, {}, "--python", other_python("3.7")).err.endswith("failed: old\n")


def test_requires_python(verify):
    more = "Requires-Python: <3\n"
    assert "python<3: demo requires it" in verify([], {}, more=more).err
    assert verify([], {}, "--relax=python", more=more).status == 0


def test_a_malformed_requirement_is_reported_and_can_be_ignored(verify):
    result = verify(["dep (>=1.0<2)"], {})
    assert result.status == 1
    assert "malformed requirement" in result.err
    assert verify(["dep (>=1.0<2)"], {}, "--ignore-requirement=dep").status == 0


def test_undecodable_metadata_is_named(verify):
    result = verify([], {"dep-1.dist-info/METADATA": b"Name: d\xe9p\n"})
    assert result.status == 1
    assert "dep-1.dist-info is not UTF-8" in result.err
