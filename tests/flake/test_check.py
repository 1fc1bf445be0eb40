"""A project's check runs its own test command, as a CI job would."""

import uuid

import pytest
from conftest import Project, hold_versions
from test_working_day import APP, HATCH


def shared(files, name):
    """A fixture that pins a project once, and gives each test that project as it was then."""

    @pytest.fixture(scope="module")
    def pinned(tmp_path_factory, nix, url):
        project = Project(tmp_path_factory.mktemp(name) / "my project", nix, url)
        project.write(files)
        with pytest.MonkeyPatch.context() as patch:
            hold_versions(patch)
            project.init()
        project.git("add", ".")
        project.git("commit", "--message=Pinned")
        return project

    @pytest.fixture
    def fresh(request):
        project = request.getfixturevalue(f"pinned_{name}")
        project.git("reset", "--hard")
        project.git("clean", "-fd")
        # Nix runs no check twice, and some tests are about what a check that passes prints.
        project.write({"run.txt": str(uuid.uuid4())})
        return project

    return pinned, fresh


PYPROJECT = APP["pyproject.toml"].replace('["pytest"]', '["pytest", "pytest-cov"]')
pinned_app, app = shared(APP | {"pyproject.toml": PYPROJECT}, "app")

SHOP_TEST = """
    from django.contrib.auth.models import User
    from django.test import TestCase

    class Users(TestCase):
        def test_count(self):
            self.assertEqual(User.objects.count(), {})
"""
DJANGO = {
    "manage.py": """
        import os
        from django.core.management import execute_from_command_line
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        execute_from_command_line()
    """,
    "settings.py": """
        SECRET_KEY = "for tests"
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
    """,
    "shop/__init__.py": "",
}
pinned_site, site = shared(DJANGO | {"requirements.txt": "django"}, "site")


def check(project):
    """What `nix flake check` prints when it passes."""
    return project.nix("flake", "check").stderr


def failure(project):
    return project.fails("flake", "check")


def override(project, attrs):
    check = f"checks.default = project.check.overrideAttrs {{ {attrs} }};"
    project.give_outputs(f"perSystem = {{ project, ... }}: {{ {check} }};")


def with_options(options):
    return {"pyproject.toml": f'{PYPROJECT}[tool.pytest.ini_options]\naddopts = "{options}"'}


@pytest.mark.parametrize(("file", "folder"), [("tests.py", "."), ("test_users.py", "backend")])
def test_djangos_own_runner_runs_its_tests(site, file, folder):
    if folder != ".":
        (site.folder / folder).mkdir()
        site.git("mv", "manage.py", "settings.py", "shop", folder)
    site.write({f"{folder}/shop/{file}": SHOP_TEST.format(1)})
    assert "FAILED (failures=1)" in failure(site)
    site.write({f"{folder}/shop/{file}": SHOP_TEST.format(0)})
    assert "no test ran" not in check(site)


def test_a_project_with_no_tests_passes_and_says_so(site):
    site.write({"shop/tests.py": "from django.test import TestCase\n# Create your tests here."})
    assert "warning: no test ran" in check(site)


def test_tests_that_the_runner_overlooks_fail_the_check(site):
    site.write({"shop/test_plain.py": "def test_it(): assert False"})
    assert "no test ran, but shop/test_plain.py has tests" in failure(site)


def test_unittest_runs_the_tests_that_pytest_overlooks(site):
    site.git("rm", "manage.py")
    tests = "import unittest\nclass Sums(unittest.TestCase):\n    def test_it(self): assert {}"
    site.write({"tests.py": tests.format(False)})
    assert "FAILED (failures=1)" in failure(site)
    site.write({"tests.py": tests.format(True)})
    assert "no test ran" not in check(site)


def test_tests_that_git_does_not_track_fail_the_check(app):
    app.git("rm", "-r", "--cached", "tests")
    assert "`git add` the tests" in app.fails("flake", "check")
    override(app, "allowNoTests = true;")
    assert "warning: no test ran" in check(app)


def test_a_run_that_skips_every_test_says_so(app):
    app.write({"tests/test_app.py": "import pytest\ndef test_it(): pytest.skip()"})
    assert "no test ran: all 1 were skipped" in check(app)


@pytest.mark.parametrize(("root", "measured"), [(".", "app"), ("src", "src")])
def test_coverage_sees_the_package(app, root, measured):
    if root != ".":
        (app.folder / root).mkdir()
        app.git("mv", "app", root)
    app.write(with_options(f"--cov={measured} --cov-fail-under=100"))
    check(app)
    app.write({f"{root}/app/unused.py": "NEVER = 'imported'"})
    assert "Total coverage: 50.00%" in failure(app)


def test_a_failing_doctest_fails_the_check(app):
    doctest = 'def f():\n    """\n    >>> 1 + 1\n    {}\n    """'
    app.write(with_options("--doctest-modules") | {"app/core.py": doctest.format(3)})
    assert "1 failed, 1 passed" in failure(app)
    app.write({"app/core.py": doctest.format(2)})
    check(app)


@pytest.mark.parametrize(
    "attrs", ["dontPythonUnshadow = true;", 'pythonUnshadowFlags = [ "--keep=app/*.txt" ];']
)
def test_a_file_that_the_wheel_lacks_is_missed_unless_it_is_kept(app, attrs):
    test = "import app\ndef test_it(): open(app.__path__[0] + '/words.txt')"
    settings = PYPROJECT + '[tool.hatch.build]\nexclude = ["*.txt"]'
    app.write({"pyproject.toml": settings, "app/words.txt": "", "tests/test_app.py": test})
    assert "FileNotFoundError" in failure(app)
    override(app, attrs)
    check(app)


MACHINE = """
    import os, pathlib, subprocess, sys, tempfile

    def test_home_and_the_temporary_folder_are_apart():
        folders = [pathlib.Path.home(), pathlib.Path(tempfile.gettempdir()), pathlib.Path.cwd()]
        assert all(os.access(folder, os.W_OK) for folder in folders)
        assert sum(one.is_relative_to(other) for one in folders for other in folders) == 3

    def test_there_is_no_terminal(capfd):
        with capfd.disabled():
            assert not any(map(os.isatty, range(3)))
        assert os.environ["CI"] == "true" and "TERM" not in os.environ

    def test_no_attribute_of_the_derivation_is_a_variable():
        assert not {"name", "out", "src", "system", "SOURCE_DATE_EPOCH"} & set(os.environ)
        assert os.path.isfile(os.environ["SSL_CERT_FILE"])

    def test_the_source_is_a_checkout():
        assert b"app/__init__.py" in subprocess.check_output(["git", "ls-files"])
"""


@pytest.mark.parametrize("attrs", ["", "__structuredAttrs = true;"])
def test_the_sandbox_looks_like_a_ci_machine(app, attrs):
    app.write({"tests/test_app.py": MACHINE})
    override(app, attrs)
    assert "4 passed" in app.nix("flake", "check", "--print-build-logs").stderr


def test_the_command_has_its_programs_and_variables(app):
    app.give("""tests = {
      command = ''
        sleep 600 &
        unzip -v
        [[ $WORDS == '$(two) "words"' && $port == 8 && -f $DATA && $CI == no ]]
        python -m unittest checks
      '';
      programs = [ pkgs.unzip ];
      env = { WORDS = ''$(two) "words"''; port = 8; DATA = ./run.txt; CI = "no"; };
    };""")
    test = "import app, unittest\nclass T(unittest.TestCase):\n  def test_it(self): assert {}"
    app.write({"checks.py": test.format("app.WORD")})
    check(app)
    assert (
        "-unzip"
        not in app.nix(
            "path-info",
            "--recursive",
            app.nix("build", "--no-link", "--print-out-paths").stdout.strip(),
        ).stdout
    )
    app.write({"checks.py": test.format("not app.WORD")})
    assert "FAILED (failures=1)" in failure(app)


def test_a_step_of_the_command_that_fails_ends_the_check(app):
    app.give('tests.command = "false | cat; pytest";')
    assert "the test command ended with exit status 1" in failure(app)


@pytest.mark.parametrize("command", ["null", '"pytest"'])
def test_another_folder_and_options_for_pytest(app, command):
    tests = "import os\ndef test_it(): assert os.path.exists('data')\ndef test_slow(): assert 0"
    app.write({"backend/test_backend.py": tests, "backend/data": ""})
    app.give(f"tests.command = {command};")
    flags = 'pytestFlags = [ "-k" "not slow" ]; __structuredAttrs = true;'
    override(app, f'preCheck = "cd backend"; {flags}')
    assert "no test ran" not in check(app)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('tests = "pytest"', "`tests` must be a set"),
        ("tests.packages = [ ]", "no setting named packages. It takes command, programs and env"),
        ('tests.command = [ "pytest" ]', "`tests.command` must be a string"),
        ('tests.command = " "', "`tests.command` must be a string"),
        ('tests.programs = [ "redis" ]', "`tests.programs` must be a list of packages"),
        ('tests.env = [ "A=1" ]', "`tests.env` must be a set"),
        ('tests.env."A B" = "1"', "`A B`, which is no variable's name"),
        ("tests.env.DEBUG = true", "`tests.env.DEBUG` must be a string"),
    ],
)
def test_a_bad_setting_is_named(app, setting, message):
    app.give(f"{setting};")
    assert message in app.fails("eval", ".#checks.x86_64-linux.default.drvPath")


def test_a_test_that_needs_the_network_is_told_why_it_fails(app):
    app.write(
        {"tests/test_app.py": "import socket\ndef test_it(): socket.getaddrinfo('a.invalid', 1)"}
    )
    assert "the sandbox has only loopback" in failure(app)


def test_a_model_that_is_not_pinned_fails_at_once_with_advice(new_project):
    test = "import huggingface_hub as hub\ndef test_it(): hub.hf_hub_download('owner/x', 'a.json')"
    project = new_project(
        {
            "pyproject.toml": HATCH
            + '[project]\nname = "app"\nversion = "1"\ndependencies = ["huggingface-hub"]',
            "app.py": "",
            "test_app.py": test,
        }
    )
    project.init()
    log = project.fails("flake", "check", "--print-build-logs")
    assert 'models = [ "owner/name" ]' in log and "`wheelmoor pin`" in log
    assert "Retrying" not in log and "name resolution" not in log
