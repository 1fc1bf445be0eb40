"""The logins that uv would use, for the few requests that are our own."""

import base64
import contextlib
import json
import netrc
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from wheelmoor.builder.pin.documents import Table
from wheelmoor.builder.pin.requirements import VARIABLE, expand_variables
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.uv.run import Uv, UvError


class Logins:
    """Each login is sent only to the origin that it was given for."""

    def __init__(self) -> None:
        self._known: dict[urls.Origin, urls.Login] = {}
        self._stored: dict[urls.Origin, str] = {}
        self.variables: set[str] = set()
        """The environment variables that the user's files put into a URL."""

    def learn(self, text: str) -> None:
        """Note the login of each URL in the text."""
        for written in urls.WEB_URL.findall(text):
            self.variables.update(VARIABLE.findall(written))
            if urls.is_web(url := expand_variables(written)) and (login := urls.login(url)):
                self._known[urls.origin(url)] = login

    def learn_settings(self, tables: Iterable[Table]) -> None:
        """Note the logins of named indexes, which uv takes from UV_INDEX_<NAME>_USERNAME."""
        given = " ".join(os.environ.get(name, "") for name in ("UV_INDEX", "UV_DEFAULT_INDEX"))
        named = re.findall(r"([\w.-]+)=(\S+)", given)
        named += [
            (index.get("name", ""), expand_variables(index.get("url", "")))
            for table in tables
            for index in table.get("index", ())
        ]
        for name, url in reversed(named):
            self.learn(url)
            prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', name.upper())}_"
            user, password = (os.environ.get(prefix + key, "") for key in ("USERNAME", "PASSWORD"))
            if urls.is_web(url) and (user or password):
                self._known[urls.origin(url)] = user, password

    def added_to(self, url: str) -> str:
        """The URL with its origin's login, to hand to uv."""
        if not (login := self._known.get(urls.origin(url))):
            return urls.public(url)
        userinfo = ":".join(quote(part, safe="") for part in login).removesuffix(":")
        return urls.public(url).replace("://", f"://{userinfo}@", 1)

    def header(self, url: str) -> str | None:
        """The value of Authorization for a request."""
        origin = urls.origin(url)
        if origin in self._stored:
            return self._stored[origin]
        login = self._known.get(origin) or _from_netrc(origin[1])
        return login and f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"

    def ask(self, uv: Uv, url: str, index: str | None) -> bool:
        """After a refusal: whether `uv auth login` or a keyring holds a login for the URL."""
        origin = urls.origin(url)
        places = [url]
        if index and urls.origin(index) == origin:
            places.append(index)
        for place in places:
            with contextlib.suppress(UvError, KeyError):
                request = json.dumps({"uri": place}).encode()
                answer = uv.run("auth", "helper", "--protocol=bazel", "get", stdin=request)
                self._stored[origin] = json.loads(answer)["headers"]["Authorization"][0]
                return True
        user, password = self._known.get(origin, ("", ""))
        if user and not password and shutil.which("keyring"):  # As uv's `keyring-provider` does.
            for place in (index or url, urlsplit(url).netloc):
                done = subprocess.run(
                    ["keyring", "get", place, user], capture_output=True, text=True
                )
                if done.returncode == 0:
                    self._known[origin] = user, done.stdout.strip()
                    return True
        return False


def _from_netrc(host: str) -> urls.Login | None:
    path = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
    try:
        found = netrc.netrc(path).authenticators(host) if os.path.isfile(path) else None
    except (netrc.NetrcParseError, UnicodeError):
        raise WheelmoorError(  # The parser's own message may quote a password.
            f"{path} is not a valid netrc file. "
            "Each entry reads: machine HOST login USER password PASSWORD"
        ) from None
    return found and (found[0], found[2])
