"""A project with the flake and the pin that release 77060e5 wrote for it."""


def test_it_builds_runs_checks_and_has_its_shell(new_project, root, url, monkeypatch):
    monkeypatch.delenv("UV_CONSTRAINT")  # The pin holds the versions.
    monkeypatch.delenv("UV_BUILD_CONSTRAINT")
    folder = root / "tests/released/77060e5/project"
    files = {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}
    files["flake.nix"] = files["flake.nix"].replace("flake:wheelmoor", url)
    project = new_project(files)

    assert project.nix("run").stdout == "&lt;hello&gt; 0.6.2\n"
    has = "import importlib.util as u; print(*(bool(u.find_spec(n)) for n in ('idna', 'six')))"
    assert project.python(has) == "True False"
    project.nix("flake", "check")
    where = project.nix("develop", "-c", "python", "-c", "import words; print(words.__file__)")
    assert where.stdout.startswith(str(project.folder))
    assert "ok" in project.nix("run", ".#pin", "--", "-r", "pyproject.toml", "--check").stdout
