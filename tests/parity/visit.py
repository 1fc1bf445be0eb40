"""Runs beside a server in its namespace: `visit.py PLAN OUTPUT` starts it, and requests its pages.

PLAN is JSON, with `before`, `serve`, `port` and `requests`. OUTPUT gets each path's answer.
"""

import hashlib
import http.client
import json
import shlex
import socket
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

HOST = "127.0.0.1"
SECONDS = 60


class StaticLinks(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.base = page
        self.urls: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        relations = set(values.get("rel", "").lower().split())
        if tag == "base":
            self.base = urljoin(self.base, values.get("href", ""))
        elif tag in ("script", "img") and values.get("src"):
            self.urls.append(urljoin(self.base, values["src"]))
        elif tag == "link" and relations & {"stylesheet", "icon", "modulepreload"}:
            self.urls.append(urljoin(self.base, values.get("href", "")))


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.1)
    sys.exit(f"The server ended, or did not listen on {HOST}:{port} within {SECONDS} seconds.")


def request(port: int, target: str) -> tuple[http.client.HTTPResponse, bytes]:
    connection = http.client.HTTPConnection(HOST, port, timeout=SECONDS)
    try:
        connection.request("GET", quote(target, "%/?=&:+,;@"), headers={"Accept": "text/html,*/*"})
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()


def crawl(port: int, paths: list[str]) -> dict[str, str]:
    """Describes each answer. Pages may hold tokens and times, so only static bodies are hashed."""
    answers: dict[str, str] = {}
    waiting = [(f"http://{HOST}:{port}{path}", False) for path in paths]
    while waiting:
        url, is_static = waiting.pop(0)
        parts = urlsplit(url)
        target = f"{parts.path}?{parts.query}".removesuffix("?")
        # The query of a link is often a file's time stamp or a token, which differs by side.
        name = target if target in paths else parts.path
        if name in answers or parts.netloc not in (f"{HOST}:{port}", f"localhost:{port}"):
            continue
        try:
            response, body = request(port, target)
        except (OSError, http.client.HTTPException) as error:
            answers[name] = f"no answer ({type(error).__name__})"
            continue
        answers[name] = str(response.status)
        if location := response.getheader("Location"):
            waiting.append((urljoin(url, location), is_static))
        elif is_static and response.status == 200:
            answers[name] += f" ({len(body)} bytes, {hashlib.sha256(body).hexdigest()[:12]})"
        elif not is_static and response.headers.get_content_type() == "text/html":
            links = StaticLinks(url)
            links.feed(body.decode(errors="replace"))
            waiting += [(link, True) for link in links.urls]
    return answers


def main(plan_text: str, output: str) -> None:
    plan = json.loads(plan_text)
    for command in plan["before"]:
        if status := subprocess.call(command):
            sys.exit(f"{shlex.join(command)} ended with exit status {status}.")
    server = subprocess.Popen(plan["serve"])
    try:
        wait_for(server, plan["port"])
        Path(output).write_text(json.dumps(crawl(plan["port"], plan["requests"])))
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(str(error))
