"""Indexes as they come: both page forms, odd links, missing features, failures and logins."""

import os
import ssl
import subprocess
from pathlib import Path

import pytest
from loopback_index import BACKEND, LINUX, MAKER, PURE, LoopbackIndex, company_certificate
from made_up import needs, uv, write
from uv import find_uv_bin
from wheelmoor.tools.pins.index import http
from wheelmoor.tools.pins.uv import indexes

ONE_TARGET = ("--system", "x86_64-linux", "--python", "3.13")
PROJECT = ("-r", "requirements.txt", *ONE_TARGET)
BIG = 2 << 20


@pytest.fixture
def demo(index):
    index.metadata_files = "served"  # So that only wheelmoor asks for wheels.
    index.add("cuda-a", "1", padding=BIG)
    return index.add("demo", "1.0", requires=["cuda-a"], padding=BIG)


@pytest.mark.parametrize(("form", "metadata_files"), [("json", "served"), ("html", None)])
def test_no_whole_wheel_is_fetched(pin, index, demo, load, versions_in, form, metadata_files):
    index.form, index.metadata_files, index.gzip = form, metadata_files, True
    pin("demo")
    assert versions_in() == {"demo": "1.0", "cuda-a": "1"}
    assert load()["wheels"][demo.filename]["size"] == len(demo.content)
    assert index.sent < BIG


@pytest.mark.parametrize("lack", [{"hashes": False}, {"ranges": False}, {"ranges": "refused"}])
def test_whole_wheels_make_up_for_what_is_missing(pin, index, demo, load, lack):
    vars(index).update(lack, form="html")
    assert pin("demo").count(f"downloaded {demo.filename}") == 1
    record = load()["wheels"][demo.filename]
    assert (record["sha256"], record["size"]) == (demo.sha256, len(demo.content))


@pytest.mark.parametrize(
    ("href", "expected", "plus"),
    [("../../whl/{name}", "/whl/", "+"), ("//{host}/my files/{name}", "/my%20files/", "%2B")],
)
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


def test_passing_faults_are_retried(pin, index, demo, versions_in):
    index.faults["demo-1.0-"] = [429, "cut", "hang up"]
    pin("demo")
    assert versions_in() == {"demo": "1.0", "cuda-a": "1"}
    assert index.faults["demo-1.0-"] == []


def test_retries_are_bounded_and_the_old_file_stays(pin, index, demo):
    pin("demo")
    before = Path("demo-1.0.json").read_bytes()
    index.asked_by_us.clear()
    index.faults["demo-1.0-"] = [500] * 100
    assert "HTTP 500" in pin("demo", status=1)
    assert len(index.asked_by_us) == len(http.PAUSES) + 1
    assert Path("demo-1.0.json").read_bytes() == before


def test_a_cut_download_is_never_hashed(pin, index, demo, load):
    index.ranges, index.faults["demo-1.0-"] = False, [0, 0, 0, 0, "cut"]
    pin("demo")
    assert load()["wheels"][demo.filename]["sha256"] == demo.sha256
    assert index.faults["demo-1.0-"] == []


def test_a_file_that_is_gone(pin, index, demo):
    index.faults["demo-1.0-"] = [404] * 100
    assert f"{demo.filename} answered HTTP 404" in pin("demo", status=1)


def test_a_server_that_is_down(pin, other_index):
    other_index.close()
    assert other_index.url in pin("demo", "--index", other_index.url, status=1)


def test_bytes_that_contradict_the_page(pin, index, demo):
    index.pages["/simple/demo/"] = index.page("demo")
    index.add("demo", "1.0", requires=["cuda-a"], padding=9)
    assert "has sha256" in pin("demo", status=1)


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
    assert "401" in text and "HTTP 500" in text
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
    assert "401" in pin("demo", status=1)
    Path("netrc").write_text("machine 127.0.0.1 login alice password s3cret\n")
    pin("demo")
    Path("netrc").write_text("machine 127.0.0.1 login alice s3cret\n")
    text = pin("demo", status=1)
    assert "s3cret" not in text


@pytest.mark.parametrize("source", ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL", "uv.toml"])
def test_a_site_mirror_is_found_and_not_recorded(pin, index, demo, load, monkeypatch, source):
    index.login = "alice:s3cret"
    url = f"http://alice:s3cret@{index.host}/simple/"
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    if source == "uv.toml":
        Path("config/uv").mkdir(parents=True)
        Path("config/uv", source).write_text(f'[[index]]\nurl = "{url}"\ndefault = true\n')
    else:
        monkeypatch.setenv(source, url)
    pin("demo")
    assert load()["wheels"][demo.filename]["path"] == demo.path


def test_a_default_index_with_its_own_layout(pin, index, demo, load):
    index.href = lambda file: f"/store/{file.filename}"
    assert "--index" in pin("demo", status=1)
    pin("demo", "--index", index.url)
    assert load()["wheels"][demo.filename]["url"] == f"http://{index.host}/store/{demo.filename}"
    assert ": ok" in pin("--check", "demo-1.0.json")


def test_naming_the_default_index_records_no_host(pin, index, demo, monkeypatch):
    monkeypatch.setattr(indexes, "built_in", lambda: index.url)
    pin("demo", "--index", index.url)
    assert index.host not in Path("demo-1.0.json").read_text()


@pytest.fixture
def corp(pin, index, other_index, load):
    """A private `corp` 1.0 and a public 99.0. Gives a function for the version that is pinned."""
    index.add("corp", "99.0", PURE)
    other_index.add("corp", "1.0", PURE)
    Path("requirements.txt").write_text("corp")
    return lambda: next(iter(load("wheels.json")["wheels"].values()))["version"]


def test_a_page_of_links_that_only_pip_knows(pin, corp, index, other_index, monkeypatch):
    page = f"{other_index.url}/corp/"
    monkeypatch.setenv("PIP_FIND_LINKS", page)
    assert "PIP_FIND_LINKS gives pip" in pin(*PROJECT, status=2)
    assert index.log == []
    Path("requirements.txt").write_text(f"--find-links {page}\ncorp")
    assert "wrote" in pin(*PROJECT)


def test_an_index_that_only_pip_knows(pin, corp, index, other_index, monkeypatch):
    url = other_index.url.replace("//", "//alice:s3cret@")
    Path("pip.conf").write_text(f"[global]\nindex-url = {url}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    for text in (pin(*PROJECT, status=2), pin("corp", status=2)):
        assert "pip.conf" in text and "--index" in text and "s3cret" not in text
    assert index.log == []
    pin(*PROJECT, "--index", other_index.url)
    assert corp() == "1.0"


@pytest.mark.parametrize("machine", ["uv.toml", "UV_CONFIG_FILE", "UV_INDEX", "PIP_INDEX_URL"])
def test_a_setting_of_the_machine_does_not_hide_pips_index(
    pin, corp, index, other_index, monkeypatch, machine
):
    if machine == "PIP_INDEX_URL":  # UV_DEFAULT_INDEX names the mirror.
        monkeypatch.setenv(machine, other_index.url)
    else:
        Path("pip.conf").write_text(f"[global]\nindex-url = {other_index.url}\n")
        monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    if machine == "UV_INDEX":
        monkeypatch.setenv(machine, f"http://{index.host}/more")
    elif machine != "PIP_INDEX_URL":
        file = Path("config/uv", "uv.toml" if machine == "uv.toml" else "other.toml").absolute()
        file.parent.mkdir(parents=True)
        file.write_text(f'[[index]]\nurl = "{index.url}"\ndefault = true\n')
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        if machine == "UV_CONFIG_FILE":
            monkeypatch.setenv(machine, str(file))
    assert f"gives pip the index {other_index.url}" in pin(*PROJECT, status=2)


def test_only_a_projects_own_choice_sets_pips_index_aside(
    pin, corp, index, other_index, monkeypatch
):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", other_index.url)
    Path("requirements.txt").write_text(f"--extra-index-url http://{index.host}/more\ncorp")
    assert "gives pip the index" in pin(*PROJECT, status=2)
    Path("uv.toml").write_text(f'[[index]]\nname = "cpu"\nurl = "{index.url}/cpu"\nexplicit = true')
    assert "gives pip the index" in pin(*PROJECT, status=2)
    Path("uv.toml").write_text(f'[[index]]\nurl = "{index.url}"')
    pin(*PROJECT)
    assert corp() == "99.0"


def test_a_files_index_comes_before_pips_mirror(pin, corp, index, other_index, monkeypatch):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    Path("requirements.txt").write_text(f"-i {other_index.url}\ncorp")
    pin(*PROJECT)
    assert corp() == "1.0" and other_index.host in Path("wheels.json").read_text()


def test_the_index_is_kept(pin, corp, other_index):
    pin(*PROJECT, "--index", other_index.url)
    pin(*PROJECT, "--upgrade")
    assert corp() == "1.0"
    pin(*PROJECT, "--index", "")
    assert corp() == "99.0"


def test_a_forgotten_index_swaps_no_package(pin, corp, other_index):
    Path("requirements.txt").write_text(f"--extra-index-url {other_index.url}\ncorp")
    pin(*PROJECT)
    Path("requirements.txt").write_text("corp")
    assert f"has corp from {other_index.url}" in pin(*PROJECT, status=1)
    assert corp() == "1.0"
    assert "corp 1.0 -> 99.0" in pin(*PROJECT, "--upgrade-package", "corp")


@pytest.mark.parametrize("way", ["named", "variable", "uv auth", "keyring"])
def test_uvs_ways_to_give_a_login(pin, corp, other_index, monkeypatch, way):
    other_index.login = "alice:s3cret"
    monkeypatch.setenv("UV_CREDENTIALS_DIR", os.path.abspath("store"))
    url = other_index.url
    if way == "named":
        Path("uv.toml").write_text(f'[[index]]\nname = "my-corp"\nurl = "{url}"')
        monkeypatch.setenv("UV_INDEX_MY_CORP_USERNAME", "alice")
        monkeypatch.setenv("UV_INDEX_MY_CORP_PASSWORD", "s3cret")
    elif way == "variable":
        monkeypatch.setenv("WORD", "s3cret")
        url = url.replace("//", "//alice:${WORD}@")
    elif way == "uv auth":
        login = ("auth", "login", url, "--username=alice", "--password=s3cret")
        subprocess.run([find_uv_bin(), *login], check=True, capture_output=True)
    else:
        Path("keyring").write_text("#!/bin/sh\necho s3cret\n")
        Path("keyring").chmod(0o755)
        monkeypatch.setenv("PATH", os.getcwd(), prepend=":")
        monkeypatch.setenv("UV_KEYRING_PROVIDER", "subprocess")
        url = url.replace("//", "//alice@")
    if way != "named":
        Path("requirements.txt").write_text(f"--extra-index-url {url}\ncorp")
    text = pin(*PROJECT) + Path("wheels.json").read_text()
    assert corp() == "1.0" and "s3cret" not in text and "alice" not in text


def test_a_token_in_the_path_is_in_no_file_and_no_output(pin, corp, other_index, monkeypatch):
    monkeypatch.setenv("WORD", "s3cret")
    other_index.redirects["/s3cret/simple/"] = "/simple/"
    Path("more.txt").write_text(f"--extra-index-url http://{other_index.host}/${{WORD}}/simple")
    Path("requirements.txt").write_text("-r more.txt\ncorp")
    text = pin(*PROJECT, status=1)
    other_index.close()
    text += pin(*PROJECT, status=1)
    assert "value of WORD" in text and "s3cret" not in text and not Path("wheels.json").exists()


@pytest.mark.parametrize("source", ["UV_DEFAULT_INDEX", "UV_INDEX", "PIP_INDEX_URL", "uv.toml"])
def test_a_token_in_the_path_of_the_machines_index(pin, corp, other_index, monkeypatch, source):
    token = "plain"
    other_index.redirects[f"/{token}/simple/"] = "/simple/"
    other_index.href = lambda file: f"/{token}/files/{file.filename}"
    url = f"http://{other_index.host}/{token}/simple"
    if source != "UV_INDEX":
        monkeypatch.delenv("UV_DEFAULT_INDEX")
    if source == "uv.toml":
        Path("config/uv").mkdir(parents=True)
        Path("config/uv", source).write_text(f'index-url = "{url}"')
    else:
        monkeypatch.setenv(source, url)
    for said in (pin(*PROJECT, status=1), pin("corp", status=1)):
        assert "this machine's settings" in said and "--index" in said and token not in said
    assert not list(Path().glob("*.json"))

    pin(*PROJECT, "--index", url)
    assert corp() == "1.0" and "unchanged" in pin(*PROJECT)
    other_index.close()
    assert token not in pin("other", "--output", "other.json", status=1)


@pytest.mark.parametrize(
    "line",
    [
        "corp @@ http://alice:LONG@HOST/corp.whl",
        "corp http//alice:LONG@HOST/corp.whl",
        "-i http://alice:LONG/x y@HOST/simple --what",
        "corp @ http://HOST/corp-1.0-py3-none-any.whl?private_token=LONG",
    ],
)
def test_a_secret_in_a_bad_line_is_not_printed(pin, index, line):
    Path("requirements.txt").write_text(
        line.replace("LONG", "s3cret" * 40).replace("HOST", index.host)
    )
    assert "s3cret" not in pin(*PROJECT, status=1)


def test_links_that_work_only_with_their_query(pin, corp, index):
    index.signature = "sig=s3cret"
    index.href = lambda file: f"/store/{file.filename}?sig=s3cret"
    text = pin(*PROJECT, status=1)
    assert "without the query" in text and "s3cret" not in text


def test_a_company_ca(pin, tmp_path, monkeypatch):
    authority, *certificate = company_certificate(tmp_path)
    secure = LoopbackIndex(certificate)

    def as_under_nix():
        """Python 3.13 is strict, and nixpkgs' OpenSSL may ignore SSL_CERT_FILE."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    try:
        secure.add("demo", "1.0")
        assert "certificate" in pin("demo", "--index", secure.url, status=1)
        monkeypatch.setattr(ssl, "create_default_context", as_under_nix)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        assert "wrote" in pin("demo", "--index", secure.url)
    finally:
        secure.close()


def test_a_build_requirement_that_only_pip_could_find(pin, index, other_index, monkeypatch):
    """A lock says where its packages are from, but not where their build requirements are."""
    index.add("maker", "99.0", PURE, files={"maker.py": BACKEND})
    index.add("linker", "1.0", PURE)
    needs("linker")
    uv("lock")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", other_index.url)
    pin("-r", "uv.lock", *ONE_TARGET)
    needs("linker", more=MAKER)
    uv("lock")
    assert "gives pip the index" in pin(status=2) and not index.requests("maker")


@pytest.mark.parametrize("option", ["-c", "-r"])
def test_a_file_that_is_included_by_its_url(pin, index, other_index, versions_in, tmp_path, option):
    for version in ("1.0", "2.0"):
        index.add("lib", version, PURE)
    other_index.folder = tmp_path / "served"
    write({"served/limits.txt": "lib<2"})
    write({"requirements.txt": f"lib\n{option} http://{other_index.host}/limits.txt"})
    pin(*PROJECT)
    assert versions_in(path="wheels.json") == {"lib": "1.0"} and ": ok" in pin("--check")
