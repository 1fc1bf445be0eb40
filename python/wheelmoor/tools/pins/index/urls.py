"""URLs and messages with their secrets taken out, so that they can be written and printed."""

import os
import re
from collections.abc import Collection
from urllib.parse import unquote, urlsplit, urlunsplit

from wheelmoor.core.errors import UsageError

Origin = tuple[str, str, int]
Login = tuple[str, str]

WEB_URL = re.compile(r"""https?://[^\s`"']+""")
_SHORTEST_SECRET = 8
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


def variables_in(url: str, used: Collection[str], *, only_used: bool = False) -> list[str]:
    """The variables whose values are in the URL: `used` ones, and others with a long value."""
    whole, path = unquote(url), unquote(urlsplit(url).path)
    found = [name for name in sorted(used) if os.environ.get(name) and os.environ[name] in whole]
    if only_used:
        return [name for name in found if len(os.environ[name]) >= _SHORTEST_SECRET]
    return found + [
        name
        for name, value in sorted(os.environ.items())
        if len(value) >= _SHORTEST_SECRET and value in path.split("/")
    ]


def redact(text: str, private: Collection[str] = (), used: Collection[str] = ()) -> str:
    """Free text with no login or query in any URL, and no variable's value in a URL's path.

    The paths of the `private` indexes are hidden too, and the values of the `used` variables.
    """

    def clean(match: re.Match[str]) -> str:
        words = match[0].partition("?")[0].split("/")
        for name, value in os.environ.items():
            if len(value) >= _SHORTEST_SECRET:
                words[3:] = [word.replace(value, f"${{{name}}}") for word in words[3:]]
            elif len(value) > 3:
                words[3:] = [f"${{{name}}}" if word == value else word for word in words[3:]]
        for index in private:
            _, _, host, *parts = index.split("/")
            hidden = set(parts) - {"simple", ""} if words[2] == host else set()
            words[3:] = ["****" if word in hidden else word for word in words[3:]]
        return "/".join(words)

    # uv quotes a malformed line, where a password may hold anything and the scheme may be broken.
    text = re.sub(r"(?<=//)[^\s/@]+(:[^\n@]*)?@(\S*@)?(?=\S)", "", text)
    text = re.sub(r"(?<![^\s/])[^\s/:]+:(?!/)\S+@", "", text)
    text = WEB_URL.sub(clean, text)
    for name in used:
        if len(value := os.environ.get(name, "")) > 3:
            text = text.replace(value, f"${{{name}}}")
    return text


def checked_index(text: str, source: str) -> str:
    """An index's URL as a user gave it. The error names `source` and never echoes the text."""
    text = text.strip()
    if not is_web(text) or re.search(r"[?#]|://[^/]*/[^/]*@", text):
        raise UsageError(
            f"{source} is not an index URL of the form http[s]://[USER:PASSWORD@]HOST/PATH. "
            "It takes no query, and any of / ? # @ in a password must be percent-encoded."
        )
    return text
