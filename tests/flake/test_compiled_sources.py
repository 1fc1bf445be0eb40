"""Extensions that are compiled from source, with setuptools and with meson."""

EXTENSION = """
    #include <Python.h>
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "NAME", "compiled"};
    PyMODINIT_FUNC PyInit_NAME(void) { return PyModuleDef_Init(&definition); }
"""
FILES = {
    "pyproject.toml": """
        [project]
        name = "app"
        version = "1"
        dependencies = ["plain", "mesonic"]

        [tool.uv.sources]
        plain.path = "plain"
        mesonic.path = "mesonic"
    """,
    "plain/setup.py": """
        from setuptools import Extension, setup
        setup(name="plain", version="1", ext_modules=[Extension("plain", ["plain.c"])])
    """,
    "plain/plain.c": EXTENSION.replace("NAME", "plain"),
    # meson-python tells this version only by building the wheel.
    "mesonic/pyproject.toml": """
        [build-system]
        requires = ["meson-python"]
        build-backend = "mesonpy"

        [project]
        name = "mesonic"
        dynamic = ["version"]
    """,
    "mesonic/meson.build": """
        project('mesonic', 'c', version: '2.5')
        part = static_library('part', 'part.c')
        python = import('python').find_installation(pure: false)
        python.extension_module('mesonic', 'mesonic.c', link_whole: part, install: true)
    """,
    "mesonic/part.c": "int part;",
    "mesonic/mesonic.c": EXTENSION.replace("NAME", "mesonic"),
}


def test_they_import_and_keep_no_compiler_in_the_closure(new_project):
    project = new_project(FILES)
    project.init()
    code = "import importlib.metadata as m, mesonic, plain"
    code += "; print(plain.__doc__, mesonic.__doc__, m.version('mesonic'))"
    assert project.python(code) == "compiled compiled 2.5"
    closure = project.nix("path-info", "--recursive").stdout.split()
    names = {path.partition("-")[2] for path in closure}
    assert any(name.startswith("glibc") for name in names)
    assert not [name for name in names if name.startswith("gcc") and not name.endswith("-lib")]
    assert not [name for name in names if name.endswith(".whl")]
