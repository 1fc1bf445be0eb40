"""Replacements for sentences of core/remedies.toml, which several renderers share."""

FOR_INSTALLED_WHEELS = {
    "add-module": "Add the package that provides {module} to {requirement-inputs}.",
    "crashed": "Native code crashed. Look for a library that is opened at run time and not found, "
    "or one of the wrong version.",
    "library-not-found": "A shared library was not found: {add-its-package}.",
}
"""Sentences for those who install wheels, and neither build them nor run repair themselves."""

WITHOUT_DLOPEN = {"opened-by-name": "{module} opens {names} by name."}
"""For the routes on which ctypes and cffi find every library that the user has added."""
