"""Each kind of source becomes a wheel, with no override."""

import functools
import http.server
import shutil
import subprocess
import sys
import threading

import pytest

pytestmark = pytest.mark.full

BACK_ENDS = {
    "flit_core": "flit_core.buildapi",
    "hatchling": "hatchling.build",
    "pdm-backend": "pdm.backend",
    "poetry-core": "poetry.core.masonry.api",
    "uv_build": "uv_build",
}


def described(
    name, requires=("setuptools",), backend="setuptools.build_meta", version='version = "1"'
):
    return f"""
        [build-system]
        requires = {list(requires)}
        build-backend = "{backend}"
        [project]
        name = "{name}"
        description = ""
        {version}
    """


def setup(name, arguments="", before=""):
    call = f"setup(name='{name}', version='1', {arguments or f'py_modules=[{name!r}]'})"
    return f"from setuptools import Extension, setup\n{before}\n{call}"


@pytest.fixture
def host(tmp_path):
    """The address at which a loopback server offers the test's folder."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_every_back_end(new_project):
    files = {"bare/setup.py": setup("bare"), "bare/bare.py": ""}
    names = ["bare"]
    for tool, backend in BACK_ENDS.items():
        names.append(name := "by_" + tool.replace("-", "_"))
        files[f"{name}/pyproject.toml"] = described(name, [tool], backend)
        files[f"{name}/src/{name}/__init__.py"] = ""
    project = new_project(files | {"requirements.txt": "".join(f"-e ./{n}\n" for n in names)})
    project.init()
    code = f"import {', '.join(names)}; print(*(m.__file__ for m in ({', '.join(names)})), sep='|')"
    assert all(path.startswith("/nix/store/") for path in project.python(code).split("|"))
    edited = project.nix("develop", "-c", "python", "-Pc", code).stdout.split("|")
    assert all(path.startswith(str(project.folder)) for path in edited)


def test_a_commit_with_its_version_and_files_from_git(new_project, host):
    metadata = described(
        "tagged", ["setuptools", "setuptools-scm"], version='dynamic = ["version"]'
    )
    files = {
        "pyproject.toml": metadata + "[tool.setuptools_scm]\nroot = '..'\n"
        "version_file = 'tagged/about.py'",
        "tagged/__init__.py": "",
        "tagged/data.txt": "data",
    }
    upstream = new_project({f"python/{name}": text for name, text in files.items()}, "upstream")
    for step in (
        "commit -qm one",
        "tag v3.1",
        "commit -qm two --allow-empty",
        "update-server-info",
    ):
        upstream.git(*step.split())
    project = new_project(
        {"requirements.txt": f"tagged @ git+{host}/upstream/.git#subdirectory=python"}
    )
    project.init()
    upstream.git("commit", "--quiet", "--allow-empty", "--message=three")
    upstream.git("update-server-info")
    code = "import importlib.metadata as m, tagged; print(m.version('tagged'))"
    code += "; print(open(tagged.__path__[0] + '/data.txt').read())"
    code += "; import tagged.about; print(tagged.about.commit_id)"
    version, data, commit = project.python(code).split()
    assert version == f"3.2.dev1+{commit}" and data == "data"


def test_a_wheel_has_the_files_that_pips_build_gives_it(new_project):
    """setuptools ships a source that is named with `./` only if it was asked for requirements."""
    extension = "[tool.setuptools]\next-modules = [{name = 'c', sources = ['./src/fast/f.c']}]"
    files = {"src/fast/f.c": "", "src/fast/__init__.py": ""}
    project = new_project(files | {"pyproject.toml": described("fast") + extension})
    project.init()
    code = "import fast, os; print(os.path.exists(fast.__path__[0] + '/f.c'))"
    assert project.python(code) == "True"


def test_local_files_and_a_build_requirement_that_is_a_source(new_project, tmp_path):
    project = new_project(
        {"requirements.txt": "-f vendor\nlinked\nneedy\n./vendor/given-1-py3-none-any.whl"}
    )
    needy = {
        "pyproject.toml": described("needy", ["setuptools", "tool"]),
        "setup.py": setup("needy", before="import tool"),
    }
    for name, kind, more in (
        ("given", "--wheel", {}),
        ("linked", "--wheel", {}),
        ("tool", "--sdist", {}),
        ("needy", "--sdist", needy),
    ):
        made = new_project({"setup.py": setup(name), f"{name}.py": ""} | more, name)
        vendor = project.folder / "vendor"
        vendor.mkdir(exist_ok=True)
        command = [sys.executable, "-m", "uv", "build", "-q", kind, "-f", vendor, "-o", vendor]
        subprocess.run(command, cwd=made.folder, check=True)
    project.git("add", "--force", "vendor")
    project.init()
    code = "import given, linked, needy, importlib.util as u; print(u.find_spec('tool'))"
    assert project.python(code) == "None"


def test_c_cxx_and_cython_with_a_system_library(new_project):
    sources = {
        "plain.c": "#include <yaml.h>\n"
        "int minor(void) { int a, b, c; yaml_get_version(&a, &b, &c); return b; }",
        "more.cpp": "#include <string>\n"
        'extern "C" int size(void) { return std::string(40, 1).size(); }',
        "fast.pyx": "cdef extern int minor()\ncdef extern int size()\nanswer = minor() + size()",
    }
    extension = f"ext_modules=[Extension('fast', {list(sources)}, libraries=['yaml'])]"
    files = {
        "pyproject.toml": described("fast", ["setuptools", "cython"]),
        "setup.py": setup("fast", extension),
    }
    project = new_project(files | sources)
    project.init()
    assert "libraries.fast = [ pkgs.libyaml ];" in project.fails("build")
    project.give("libraries.fast = [ pkgs.libyaml ];")
    assert project.python("import fast; print(fast.answer)") == "42"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("import subprocess; subprocess.run(['cargo', 'build'])", "It needs Rust"),
        (
            "import urllib.request as r; r.urlopen('http://127.0.0.1:9/weights')",
            "wants the network",
        ),
        ("import idna", "extra-build-dependencies"),
    ],
)
def test_a_build_that_cannot_work_names_the_ways_out(new_project, host, tmp_path, step, cause):
    before = f"import sys\nif 'bdist_wheel' in sys.argv: {step}"
    (source := tmp_path / "hard-1").mkdir()
    (source / "setup.py").write_text(setup("hard", before=before))
    (source / "hard.py").touch()
    shutil.make_archive(source, "gztar", tmp_path, source.name)
    metadata = described("app") + f'dependencies = ["hard @ {host}/hard-1.tar.gz"]\n'
    metadata += "[tool.uv]\npackage = false\n"
    project = new_project({"pyproject.toml": metadata})
    project.init()
    log = project.fails("build")
    assert "hard 1 could not be built" in log and cause in log and "--without hard" in log
    if "idna" in step:
        project.write({"pyproject.toml": metadata + 'extra-build-dependencies.hard = ["idna"]'})
        project.nix("run", ".#pin", "--", "-r", "pyproject.toml")
        assert project.python("import hard; print(1)") == "1"


def test_releases_that_have_no_wheel(new_project):
    wanted = "hydra-core>=1.3 rouge-score iopath sqlitedict langdetect peewee==3.17.9"
    project = new_project({"requirements.txt": wanted.replace(" ", "\n")})
    project.init()
    code = """if True:
        import hydra, iopath, langdetect, peewee, rouge_score.rouge_scorer as r, sqlitedict
        print(hydra.__version__[:3], langdetect.detect("Das ist ein kurzer Satz."))
        print(r.RougeScorer(["rouge1"]).score("a b", "a c")["rouge1"].recall)"""
    assert project.python(code) == "1.3 de\n0.5"


def test_a_cuda_extension_gets_the_pinned_torch_and_its_toolkit(new_project):
    kernel = """
        #include <c10/core/ScalarType.h>
        __global__ void twice(float *x) { x[threadIdx.x] *= 2; }
        extern "C" int width(void) { return c10::toString(c10::kFloat)[0] + CUDART_VERSION / 1000; }
    """
    arguments = "py_modules=['kernel'], ext_modules=[CUDAExtension('libkernel', ['kernel.cu'])]"
    arguments += ", cmdclass={'build_ext': BuildExtension}"
    before = "from torch.utils.cpp_extension import BuildExtension, CUDAExtension"
    project = new_project(
        {
            "pyproject.toml": described("kernel", ["setuptools", "torch"])
            + 'dependencies = ["torch==2.16.0"]',
            "setup.py": setup("kernel", arguments, before),
            "kernel.cu": kernel,
            "kernel.py": "import ctypes, importlib.util as u, torch\n"
            "library = ctypes.CDLL(u.find_spec('libkernel').origin)",
        }
    )
    project.init()
    project.give(
        "overrides = _: prev: { kernel = prev.kernel.overridePythonAttrs {"
        ' pythonImportsCheck = [ "kernel" ]; }; };'
    )
    assert project.python("import kernel; print(kernel.library.width())") == str(ord("F") + 13)
