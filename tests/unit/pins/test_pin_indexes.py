"""Indexes as they come: both page forms, odd links, missing features, failures and logins."""

import os
import socket
import ssl
import subprocess
import time
from pathlib import Path

import pytest
from loopback_index import LINUX, LoopbackIndex
from wheelmoor.pins import transport, uv

ATTEMPTS = len(transport.PAUSES) + 1
BIG = 2 << 20


@pytest.fixture
def demo(index):
    index.add("cuda-a", "1", padding=BIG)
    return index.add("demo", "1.0", requires=["cuda-a"], padding=BIG)


@pytest.mark.parametrize("form", ["json", "html"])
@pytest.mark.parametrize("metadata_files", [None, "served", "missing", "corrupt"])
def test_no_whole_wheel_is_fetched(pin, index, demo, load, members, form, metadata_files):
    index.form, index.metadata_files, index.gzip = form, metadata_files, True
    pin("demo")
    assert members() == {"demo": "1.0", "cuda-a": "1"}
    assert load()["wheels"][demo.filename]["size"] == len(demo.content)
    assert index.sent < (4096 if metadata_files == "served" else BIG / 4)


@pytest.mark.parametrize("form", ["json", "html"])
@pytest.mark.parametrize("lack", [{"hashes": False}, {"ranges": False}, {"ranges": "refused"}])
def test_whole_wheels_make_up_for_what_is_missing(pin, index, demo, load, form, lack):
    vars(index).update(lack, form=form)
    assert pin("demo").count(f"downloading all of {demo.filename}") == 1
    record = load()["wheels"][demo.filename]
    assert (record["sha256"], record["size"]) == (demo.sha256, len(demo.content))


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("{name}", "/simple/demo/"),
        ("../../whl/{name}", "/whl/"),
        ("/my files/{name}", "/my%20files/"),
        ("//{host}/a/{name}", "/a/"),
        ("http://{host}/b/{name}", "/b/"),
    ],
)
@pytest.mark.parametrize("plus", ["+", "%2B"])
def test_links(pin, index, load, href, expected, plus):
    index.form = "html"
    file = index.add("demo", "1.0+cpu")
    index.href = lambda x: href.format(host=index.host, name=x.filename.replace("+", plus))
    pin("demo", "--index", f"{index.url}/")
    document = load("demo-1.0+cpu.json")
    assert document["request"]["index"] == index.url
    record = document["wheels"][file.filename]
    assert record["url"] == f"http://{index.host}{expected}demo-1.0%2Bcpu-{LINUX}.whl"
    assert "path" not in record


def test_links_are_relative_to_the_final_page_and_its_base(pin, index, load):
    index.form = "html"
    file = index.add("demo", "1.0")
    index.redirects["/old/place/"] = "/simple/"
    index.pages["/simple/demo/"] = (
        f'<BASE href="../../files/"><a>x</a><a href="demo-2.0.tar.gz">x</a><a href="http://[">x</a>'
        f'<a href="file:///demo-3.0-{LINUX}.whl">x</a><a href="other-4.0-{LINUX}.whl">x</a>'
        f'<A HREF="{file.filename}#sha256={file.sha256.upper()}">x</A>'
    ).encode()
    pin("demo", "--index", f"http://{index.host}/old/place")
    record = load()["wheels"][file.filename]
    assert record["url"] == f"http://{index.host}/files/{file.filename}"
    assert record["sha256"] == file.sha256


@pytest.mark.parametrize("where", ["/simple/demo/", "/simple/cuda-a/", "demo-1.0-", "cuda_a-1-"])
def test_passing_faults_are_retried(pin, index, demo, members, where):
    index.faults[where] = [429, 503, "cut", "hang up"]
    pin("demo")
    assert members() == {"demo": "1.0", "cuda-a": "1"}
    assert index.faults[where] == []


@pytest.mark.parametrize("where", ["/simple/demo/", "/simple/cuda-a/", "cuda_a-1-"])
@pytest.mark.parametrize(
    ("fault", "cause"), [(429, "HTTP 429"), (500, "HTTP 500"), ("cut", "connection was cut")]
)
def test_retries_are_bounded_and_the_old_file_stays(pin, index, demo, where, fault, cause):
    pin("demo")
    before = Path("demo-1.0.json").read_bytes()
    index.log.clear()
    index.faults[where] = [fault] * 100
    assert cause in pin("demo", status=1)
    assert len(index.requests(where)) == ATTEMPTS
    assert Path("demo-1.0.json").read_bytes() == before


def test_retry_after_is_honoured_up_to_a_limit(pin, index, demo, monkeypatch):
    monkeypatch.setattr(transport, "LONGEST_PAUSE", 0.4)
    index.retry_after, index.faults["/simple/demo/"] = "3600", [429]
    start = time.monotonic()
    pin("demo", "--bundle", "")
    assert 0.4 <= time.monotonic() - start < 60


def test_a_cut_download_is_never_hashed(pin, index, demo, load):
    index.hashes, index.faults["demo-1.0-"] = False, ["cut", "cut, no length"]
    pin("demo")
    assert load()["wheels"][demo.filename]["sha256"] == demo.sha256


@pytest.mark.parametrize("form", ["json", "html"])
def test_a_cut_page_with_no_length_hides_no_release(pin, index, form):
    index.form, index.faults["/simple/demo/"] = form, ["cut, no length"]
    for version in ("1.0", "2.0", "3.0", "4.0"):
        index.add("demo", version)
    assert "wrote demo-4.0.json" in pin("demo")


def test_404_is_not_retried(pin, index, demo):
    assert "has no project absent" in pin("absent", status=1)
    index.faults["demo-1.0-"] = [404] * 100
    assert f"{demo.filename} answered HTTP 404" in pin("demo", status=1)
    assert len(index.requests("absent")) == len(index.requests("demo-1.0-")) == 1


def test_redirects_that_lead_nowhere(pin, index):
    index.redirects["/simple/"] = f"ftp://alice:s3cret@{index.host}/"
    text = pin("demo", status=1)
    assert "no valid http or https URL" in text and "s3cret" not in text
    index.redirects["/simple/"] = "/simple/"
    assert "HTTP 302" in pin("demo", status=1)


def test_a_server_that_stalls(pin, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/simple"
        assert "timed out" in pin("demo", "--index", url, status=1)


def test_a_server_that_is_down(pin, other_index):
    other_index.close()
    assert "gave up on" in pin("demo", "--index", other_index.url, status=1)


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b'{"files": [1]}', b'{"meta": {"api-version": "2.0"}, "files": []}']
)
def test_a_page_that_is_something_else(pin, index, body):
    index.pages["/simple/demo/"] = body
    assert "simple repository API" in pin("demo", status=1)


def test_a_file_that_is_no_wheel(pin, index):
    index.add("demo", "1.0").content = b"<html>Please log in</html>"
    assert "not a valid wheel" in pin("demo", status=1)


@pytest.mark.parametrize(("ranges", "cause"), [(True, "bytes, but"), (False, "has sha256")])
def test_bytes_that_contradict_the_page(pin, index, ranges, cause):
    index.add("demo", "1.0")
    index.pages["/simple/demo/"], index.ranges = index.page("demo"), ranges
    index.add("demo", "1.0", padding=9)
    assert cause in pin("demo", status=1)


def test_one_name_with_two_hashes(pin, index):
    index.form = "html"
    index.add("demo", "1.0")
    first = index.page("demo")
    index.add("demo", "1.0", padding=9)
    index.pages["/simple/demo/"] = first + index.page("demo")
    assert "twice, with different hashes" in pin("demo", status=1)


def test_a_login_is_used_but_never_shown(pin, index, demo):
    index.login = "alice:s3cret/@"
    url = f"http://alice:s3cret%2F%40@{index.host}/simple"
    index.href = lambda x: f"http://alice:s3cret%2F%40@{index.host}/{x.filename}?token=s3cret"
    text = pin("demo", "--index", url)
    text += pin("--check", "demo-1.0.json", "--index", url)
    text += pin("absent", "--index", url, status=1)
    text += pin("demo==7", "--index", url, status=1)
    text += pin("demo", "--index", url.replace("%40", "x"), status=1)
    index.faults["cuda_a"] = [500] * 100
    text += pin("demo", "--index", url, status=1)
    assert "HTTP 401" in text and "HTTP 500" in text and "queries were dropped" in text
    text += Path("demo-1.0.json").read_text()
    assert "s3cret" not in text and "alice" not in text


@pytest.mark.parametrize(
    "url",
    [
        "alice:s3cret@HOST/simple",
        "http://alice:s3cret/x@HOST/simple",
        "http://alice:s3cret#x@HOST/simple",
        "http://alice:s3cret[@HOST/simple",
        "http://HOST/simple?token=s3cret",
        "ftp://alice:s3cret@HOST/simple",
    ],
)
def test_a_malformed_or_misplaced_url_is_not_echoed(pin, index, url):
    url = url.replace("HOST", index.host)
    text = pin("demo", "--index", url, status=2) + pin("demo", url, status=2)
    assert "not an index URL" in text and "s3cret" not in text


def test_a_login_stays_with_its_host(pin, index, other_index):
    index.login = "alice:s3cret"
    index.add("demo", "1.0")
    other_index.files = index.files
    index.redirects["/packages/"] = f"http://{other_index.host}/"
    pin("demo", "--index", f"http://alice:s3cret@{index.host}/simple")
    assert {authorization for _, authorization in other_index.log} == {None}


def test_netrc(pin, index):
    index.login = "alice:s3cret"
    index.add("demo", "1.0")
    assert "~/.netrc" in pin("demo", status=1)
    Path("netrc").write_text("machine 127.0.0.1 login alice password s3cret\n")
    pin("demo")
    Path("netrc").write_text("machine 127.0.0.1 login alice s3cret\n")
    text = pin("demo", status=1)
    assert "not a valid netrc" in text and "s3cret" not in text


@pytest.mark.parametrize("source", ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL", "uv.toml"])
def test_a_site_mirror_is_found(pin, index, monkeypatch, source):
    url = f"http://alice:s3cret@{index.host}/simple/"
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    if source == "uv.toml":
        Path(source).write_text(f'[[index]]\nurl = "{url}"\ndefault = true\n')
    else:
        monkeypatch.setenv(source, url)
    address = uv.site_index()
    assert (address.url, address.login) == (index.url, ("alice", "s3cret"))


def test_a_mirror_with_its_own_layout(pin, index, demo):
    pin("demo")
    index.href = lambda file: f"/store/{file.filename}"
    assert "Pass it as --index" in pin("demo", status=1)
    assert ": ok" in pin("--check", "demo-1.0.json")


def test_naming_the_default_index_records_no_host(pin, index, demo, load, monkeypatch):
    monkeypatch.setattr(uv, "built_in_index", uv.site_index)
    pin("demo", "--index", index.url)
    assert load()["request"]["index"] is None


def test_uv_settings_do_not_reach_the_resolver(pin, index, other_index, members, monkeypatch):
    index.add("demo", "1.0", requires=["cuda-a"])
    index.add("cuda-a", "1")
    index.add("cuda-a", "2")
    monkeypatch.setenv("UV_INDEX", other_index.url)
    Path("uv.toml").write_text('resolution = "lowest"\n')
    Path(".python-version").write_text("3.4\n")
    pin("demo")
    assert members()["cuda-a"] == "2" and other_index.log == []


def test_a_whole_download_resumes_after_each_cut(pin, index, load):
    file = index.add("demo", "1.0", padding=1 << 20)
    index.hashes = False
    index.faults[".whl"] = ["cut"] * 8  # More than there are attempts.
    pin("demo")
    assert load()["wheels"][file.filename]["sha256"] == file.sha256
    assert index.sent < len(file.content) * 1.2


def test_ssl_cert_file_is_honoured(pin, index, monkeypatch):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=loopback"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    secure = LoopbackIndex(certificate=("cert", "key"))
    try:
        secure.add("demo", "1.0")
        assert "SSL_CERT_FILE" in pin("demo", "--index", secure.url, status=1)
        # As nixpkgs' OpenSSL does under Nix's profile script, the default context ignores it.
        monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
        monkeypatch.setenv("SSL_CERT_FILE", os.path.abspath("cert"))
        pin("demo", "--index", secure.url)
    finally:
        secure.close()
