"""Usage: static_files.py FOLDER SEEN. Asks each framework for FOLDER/a.txt, as browsers would.

SEEN is a JSON file with the validators of earlier answers, which is read and written. It prints the
file as a browser with that cache would then have it, and whether a second request gave a 304.
"""

import asyncio
import io
import json
import sys
from pathlib import Path

import django
from aiohttp import test_utils, web
from django.conf import settings
from django.core.management import call_command
from django.test import RequestFactory
from django.views import static
from starlette.staticfiles import StaticFiles
from werkzeug import Request, test, utils
from werkzeug.middleware.shared_data import SharedDataMiddleware
from whitenoise import WhiteNoise

FOLDER, SEEN = sys.argv[1], Path(sys.argv[2])
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


def of_wsgi(application):
    def get(headers):
        answer = test.Client(application).get("/a.txt", headers=headers)
        return answer.status_code, answer.headers.items(), answer.get_data()

    return get


async def starlette(headers):
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": "/a.txt", "asgi": {"spec_version": "2.4"}}
    scope["headers"] = [(name.lower().encode(), text.encode()) for name, text in headers.items()]
    await StaticFiles(directory=FOLDER)(scope, None, send)
    given = [(name.decode(), text.decode()) for name, text in sent[0]["headers"]]
    return sent[0]["status"], given, sent[1]["body"]


async def aiohttp(headers):
    application = web.Application()
    application.router.add_static("/", FOLDER)
    async with test_utils.TestClient(test_utils.TestServer(application)) as client:
        answer = await client.get("/a.txt", headers=headers)
        return answer.status, answer.headers.items(), await answer.read()


def django_view(headers):
    answer = static.serve(RequestFactory().get("/", headers=headers), "a.txt", FOLDER)
    return answer.status_code, answer.headers.items(), b"".join(answer)


@Request.application
def send_file(request):
    return utils.send_file(f"{FOLDER}/a.txt", request.environ)


SERVERS = {
    "aiohttp": lambda headers: asyncio.run(aiohttp(headers)),
    "django": django_view,
    "send_file": of_wsgi(send_file),
    "shared_data": of_wsgi(SharedDataMiddleware(None, {"/": FOLDER})),
    "starlette": lambda headers: asyncio.run(starlette(headers)),
    "whitenoise": of_wsgi(WhiteNoise(None, root=FOLDER)),
}

collected = SEEN.with_name("collected")
settings.configure(
    INSTALLED_APPS=["django.contrib.staticfiles"],
    STATICFILES_DIRS=[FOLDER],
    STATIC_ROOT=collected,
    STATIC_URL="/static/",
)
django.setup()
call_command("collectstatic", interactive=False, stdout=io.StringIO())
has = {"collectstatic": (collected / "a.txt").read_text()}

cache, revalidated = json.loads(SEEN.read_text()) if SEEN.exists() else {}, []
for server, get in SERVERS.items():
    for sends in (["etag", "last-modified"], ["last-modified"]):
        key = " ".join([server, *sends])
        status, headers, body = get(cache.get(key, {}).get("ask", {}))
        if status == 200:
            ask = {VALIDATORS[n.lower()]: text for n, text in headers if n.lower() in sends}
            cache[key] = {"ask": ask, "text": body.decode()}
        has[key] = cache[key]["text"]
        if "If-None-Match" in cache[key]["ask"] and get(cache[key]["ask"])[0] == 304:
            revalidated.append(server)
SEEN.write_text(json.dumps(cache))
print(json.dumps({"has": has, "revalidated": revalidated}))
