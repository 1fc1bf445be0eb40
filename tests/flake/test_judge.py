"""tests/parity/run, on a small web application."""

import socket
import subprocess

import pytest
from test_check import DJANGO, SHOP_TEST
from test_working_day import HATCH

pytestmark = pytest.mark.full

PYPROJECT = """
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"
    [project]
    name = "shop"
    version = "1"
    requires-python = ">=3.11"
    dependencies = ["starlette", "uvicorn"]
    scripts.shop = "shop:main"
    [dependency-groups]
    dev = ["pytest"]
"""
SHOP = {
    "pyproject.toml": PYPROJECT,
    "shop/__init__.py": "def main(): pass",
    "shop/web.py": """
        from starlette.applications import Starlette
        from starlette.staticfiles import StaticFiles
        app = Starlette()
        app.mount("/", StaticFiles(packages=[("shop", "static")], html=True))
    """,
    "shop/static/index.html": '<link rel="stylesheet" href="shop.css">',
    "shop/static/shop.css": "p { color: red }",
    "tests/test_shop.py": "import shop\ndef test_main(): shop.main()",
}
PAGES = ("--serve", "uvicorn shop.web:app --port {port}", "--request", "/")


def with_build_hook(code):
    """The shop, with a back end that runs this code."""
    hook = "import hatchling.builders.hooks.plugin.interface as hooks\n"
    hook += "class Hook(hooks.BuildHookInterface): pass\n"
    settings = PYPROJECT + "[tool.hatch.build.hooks.custom]"
    return SHOP | {"pyproject.toml": settings, "hatch_build.py": hook + code}


@pytest.fixture
def judge(new_project, root):
    def run(files, *options, status):
        project = new_project(files)
        before = project.git("status", "--porcelain", "--ignored")
        command = [root / "tests/parity/run", project.folder, *options]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert project.git("status", "--porcelain", "--ignored") == before
        return done.stdout + done.stderr

    return run


def test_it_finds_no_difference(judge):
    said = judge(SHOP, *PAGES, status=0)
    assert "== pages: same (2 requested from the venv: 2 with 200; 2 under Nix)" in said
    assert "== tests: same (1 passed in the venv)" in said


def test_it_reports_planted_differences(judge):
    under_nix = "__import__('sys').base_prefix.startswith('/nix/store')"
    files = with_build_hook(f"open('shop/static/shop.css', 'w').write(str({under_nix}))") | {
        "shop/__init__.py": f"def main(): return 3 if {under_nix} else 0",
        "tests/test_named.py": f"import pytest\n@pytest.mark.parametrize('x', [{under_nix}])\n"
        "def test_same_by_another_name(x): pass",
        "tests/test_shop.py": f"def test_same(): pass\ndef test_host(): assert not {under_nix}",
    }
    said = judge(files, *PAGES, status=1)
    assert "shop/static/shop.css: other bytes" in said
    assert "shop --help: exit status 0 in the venv, exit status 3 under Nix" in said
    assert "/shop.css: 200 (5 bytes" in said
    assert "test_host: passed in the venv, failed" in said and "test_same" not in said


def test_it_compares_djangos_own_tests(judge):
    under_nix = "int(__import__('sys').base_prefix.startswith('/nix/store'))"
    tests = {"shop/tests.py": SHOP_TEST.format(0), "shop/test_host.py": SHOP_TEST.format(under_nix)}
    tests["shop/test_user.py"] = SHOP_TEST.format("int(__import__('os').getuid() == 0)")
    said = judge(DJANGO | tests | {"requirements.txt": "django"}, "--only=tests", status=1)
    assert "== tests: 1 difference (3 passed in the venv)" in said
    assert "shop.test_host.Users::test_count: passed in the venv, failed" in said


def test_a_back_end_cannot_reach_the_network(judge):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host, port = server.getsockname()
        code = (
            "import contextlib, socket, urllib.request\n"
            f"with contextlib.suppress(OSError): socket.create_connection({(host, port)}, 5)\n"
            f"urllib.request.urlopen('http://{host}:{port}', timeout=5)"
        )
        said = judge(with_build_hook(code), status=2)
        assert f"asked for {host}:{port}, which was refused" in said
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_it_compares_the_test_cases_that_pytest_overlooks(judge):
    tests = """
        import sys, unittest
        class Host(unittest.TestCase):
            def test_same(self): pass
            def test_host(self): assert not sys.base_prefix.startswith("/nix/store")
    """
    said = judge({"requirements.txt": "idna", "tests.py": tests}, "--only=tests", status=1)
    assert "== tests: 1 difference (2 passed in the venv)" in said
    assert "tests.Host::test_host: passed in the venv, failed" in said


@pytest.mark.parametrize(
    ("groups", "files"),
    [("dev = ['idna']\ntests = ['pytest']", {}), ("", {"requirements.txt": "idna"})],
    ids=["the group dev", "requirements.txt"],
)
def test_a_project_of_pips_gets_its_development_packages_on_both_sides(judge, groups, files):
    metadata = "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['six']\n"
    files = files | {
        "pyproject.toml": f"{HATCH}\n{metadata}[dependency-groups]\n{groups}",
        "shop/__init__.py": "",
        "tests/test_shop.py": "def test_it(): import idna",
    }
    assert "== tests: same (1 passed in the venv)" in judge(files, "--only=tests", status=0)


def test_a_workspace_with_no_lock_and_no_package_at_its_root(judge):
    files = {f"shop/{name}": text for name, text in SHOP.items()}
    files["pyproject.toml"] = "[tool.uv.workspace]\nmembers = ['shop']"
    assert "files of shop)" in judge(files, "--only=environment", status=0)
