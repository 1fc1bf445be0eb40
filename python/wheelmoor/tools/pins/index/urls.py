"""URLs and messages with their secrets taken out, so that they can be written and printed."""

import os
import re
from collections.abc import Collection
from urllib.parse import unquote, urlsplit, urlunsplit

from wheelmoor.core.errors import UsageError

Origin = tuple[str, str, int]
Login = tuple[str, str]

WEB_URL = re.compile(r"""https?://[^\s`"]+""")
VARIABLE = re.compile(r"\$\{(\w+)\}")
"""How a requirements file refers to an environment variable."""
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|_KEY")
_SHORTEST_SECRET = 8
_LONGEST_WORD = 15
_DEFAULT_LAYOUT = re.compile(r"/packages/([0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/[^/]+)$")


def is_web(url: str) -> bool:
    """Whether this is a well-formed http or https URL."""
    try:
        scheme, host, _ = origin(url)
    except ValueError:
        return False
    return scheme in ("http", "https") and bool(host) and not re.search(r"[\x00-\x20]", host)


def resembles_url(text: str) -> bool:
    """Whether a word that should be something else may hold a login, and must not be echoed."""
    return bool(re.search(r"://|:.*@", text))


def origin(url: str) -> Origin:
    """Scheme, host and port: the unit that a login belongs to."""
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443)


def login(url: str) -> Login | None:
    parts = urlsplit(url)
    found = unquote(parts.username or ""), unquote(parts.password or "")
    return found if any(found) else None


def public(url: str) -> str:
    """The URL with no login, query, fragment or final slash."""
    parts = urlsplit(url)
    user = f"{parts.username}@" if parts.scheme == "ssh" and parts.username else ""  # No secret.
    host = parts.netloc.rpartition("@")[2]
    return urlunsplit((parts.scheme, user + host, parts.path.rstrip("/"), "", ""))


def of_file(url: str) -> str:
    """A file's URL as a pin records it. Object stores read a bare "+" as a space."""
    folder, _, file = public(url).rpartition("/")
    return f"{folder}/{file.replace('+', '%2B')}"


def content_path(url: str) -> str | None:
    """The file's place in the default index's layout, if the URL follows that layout."""
    match = _DEFAULT_LAYOUT.search(of_file(url))
    return match[1] if match else None


def expand(text: str) -> str:
    return VARIABLE.sub(lambda match: os.environ.get(match[1], match[0]), text)


def secrets_in(url: str, used: Collection[str]) -> list[str]:
    """The variables whose values are in the URL's path: `used` ones, or those named as secrets."""
    path = unquote(urlsplit(url).path)
    return [
        name
        for name, value in os.environ.items()
        if value and value in path
        if name in used or (_SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET)
    ]


def possible_tokens(url: str) -> set[str]:
    """The parts of the URL's path that look random, as a token does and a name does not."""
    return {part for part in urlsplit(url).path.split("/") if _looks_random(unquote(part))}


def _looks_random(text: str) -> bool:
    """True for `tok_4f9aQ2xk` and for a UUID; false for `team-releases` and for `cu128`."""
    for run in re.findall(r"[A-Za-z0-9]+", text):
        is_word = run.isalpha() and (run.islower() or run.istitle())
        if len(run) > _LONGEST_WORD or (len(run) >= _SHORTEST_SECRET and not is_word):
            return True
    return False


def redact(text: str, tokens: Collection[str] = ()) -> str:
    """Free text with no login or query in any URL, and no token or variable's value in its path."""

    def clean(match: re.Match[str]) -> str:
        words = match[0].partition("?")[0].split("/")
        for name, value in os.environ.items():
            if len(value) >= _SHORTEST_SECRET:
                words[3:] = [word.replace(value, f"${{{name}}}") for word in words[3:]]
            elif len(value) > 3:
                words[3:] = [f"${{{name}}}" if word == value else word for word in words[3:]]
        for token in tokens:
            words[3:] = [word.replace(token, "****") for word in words[3:]]
        return "/".join(words)

    # uv quotes a malformed line, where a password may hold anything and the scheme may be broken.
    text = re.sub(r"(?<=//)[^\s/@]+(:[^\n@]*)?@(\S*@)?(?=\S)", "", text)
    text = re.sub(r"(?<![^\s/])[^\s/:]+:(?!/)\S+@", "", text)
    return WEB_URL.sub(clean, text)


def checked_index(text: str, source: str) -> str:
    """An index's URL as a user gave it. The error names `source` and never echoes the text."""
    text = text.strip()
    if not is_web(text) or re.search(r"[?#]|://[^/]*/[^/]*@", text):
        raise UsageError(
            f"{source} is not an index URL of the form http[s]://[USER:PASSWORD@]HOST/PATH. "
            "It takes no query, and any of / ? # @ in a password must be percent-encoded."
        )
    return text
