"""Reads {name: source} as a Python literal, and prints {name: fault} for what does not compile."""

import sys

if __name__ == "__main__":
    del sys.path[0]  # wheelmoor's own modules must not hide the standard library's.

import ast
import warnings


def main() -> None:
    warnings.simplefilter("ignore")
    faults = {}
    for name, source in ast.literal_eval(sys.stdin.read()).items():
        try:
            # A source that ends in a zip archive is not compiled, because Python runs the archive's
            # __main__.py, whatever comes before the archive.
            if b"PK\5\6" not in source[-65557:]:
                compile(source, name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            faults[name] = f"{type(error).__name__}: {error}"
    print(ascii(faults))


if __name__ == "__main__":
    main()
