"""Adds one statement to the start of a Python module, and changes no other byte of it."""

import codecs
import contextlib
import tokenize
from collections.abc import Iterator, Sequence

_BETWEEN_TOKENS = (tokenize.COMMENT, tokenize.NL)


def importing(source: bytes, module: str) -> bytes:
    """The source, made to import `module` before it does anything else.

    The added statement skips the import if `module` is absent, as it is in a frozen program.
    """
    statement = (
        f"{module!a} in __import__('sys').modules or "
        f"__import__('importlib.util').util.find_spec({module!a}) and __import__({module!a})"
    )
    if statement.encode() in source:
        return source
    mark = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
    lines = source.removeprefix(mark).splitlines(keepends=True)
    if end := _end_of_preamble(lines):
        row, column = end
        line = lines[row - 1]
        lines[row - 1] = line[:column] + f"; {statement}".encode() + line[column:]
    else:  # A `#!` line and the encoding's declaration must stay first.
        at = next((n for n, line in enumerate(lines) if line.strip()[:1] not in b"#"), len(lines))
        after_a_line = b"" if at == 0 or lines[at - 1].endswith((b"\n", b"\r")) else b"\n"
        lines.insert(at, after_a_line + f"{statement}\n".encode())
    return mark + b"".join(lines)


def _end_of_preamble(lines: Sequence[bytes]) -> tuple[int, int] | None:
    """The row and column where the docstring and any `from __future__` end, if there are any."""
    end = None
    for number, tokens in enumerate(_statements(lines)):
        words = [token for token in tokens if token.string not in ("(", ")")]
        is_docstring = number == 0 and all(token.type == tokenize.STRING for token in words)
        if not is_docstring and [token.string for token in words[:2]] != ["from", "__future__"]:
            break
        end = tokens[-1].end
    return end


def _statements(lines: Sequence[bytes]) -> Iterator[list[tokenize.TokenInfo]]:
    """The tokens of each simple statement, as far as this Python can read them."""
    # In Latin-1 any bytes are text, and a column is a count of bytes.
    text = (line.rstrip(b"\r\n").decode("latin-1") + "\n" for line in lines)
    statement: list[tokenize.TokenInfo] = []
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(text.__next__):
            if token.type == tokenize.NEWLINE or token.string == ";":
                if statement:
                    yield statement
                statement = []
            elif token.type not in _BETWEEN_TOKENS:
                statement.append(token)
