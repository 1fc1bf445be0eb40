"""Asks a hub through huggingface_hub. hub.py runs this, in an environment that has that library.

It reads one job as JSON and prints the answer as JSON. It writes nothing into the user's cache.
"""

import hashlib
import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants, errors, hf_api
from huggingface_hub.utils import _headers, _http

Table = dict[str, Any]
_TIMEOUT = 60.0


class HubClient:
    """With no `endpoint`, this machine's HF_ENDPOINT counts as a mirror of the public hub."""

    def __init__(self, name: str, revision: str, endpoint: str | None) -> None:
        self.name, self.revision = name, revision
        self.asked = endpoint or constants.ENDPOINT
        self.recorded = endpoint or constants._HF_DEFAULT_ENDPOINT
        # A project's file must not be able to send the user's token elsewhere.
        self.token = None if self.asked == constants.ENDPOINT else False

    def listing(self) -> Table:
        api = hf_api.HfApi(self.asked, token=self.token)
        info = api.model_info(self.name, revision=self.revision, timeout=_TIMEOUT)
        files = {
            entry.path: {
                "size": entry.size,
                "sha256": _stated_hash(entry),
                "url": self._url(entry.path, info.sha, self.recorded),
            }
            for entry in api.list_repo_tree(self.name, revision=info.sha, recursive=True)
            if isinstance(entry, hf_api.RepoFile)
        }
        return {
            "commit": info.sha,
            "files": files,
            "needs_token": bool(info.gated or info.private),
            "license": info.card_data and info.card_data.get("license"),
            "library_name": info.library_name,
            "pipeline_tag": info.pipeline_tag,
        }

    def hashes(self, paths: list[str], progress: str) -> Table:
        """The file `progress` gets the number of bytes that have been read so far."""
        lock, done = threading.Lock(), 0
        headers = _headers.build_hf_headers(token=self.token)

        def read(path: str) -> Table:
            nonlocal done
            url, digest, size = self._url(path, self.revision, self.asked), hashlib.sha256(), 0
            with _http.http_stream_backoff("GET", url, headers=headers, timeout=_TIMEOUT) as answer:
                _http.hf_raise_for_status(answer)
                for chunk in answer.iter_bytes(1 << 20):
                    digest.update(chunk)
                    size += len(chunk)
                    with lock:
                        done += len(chunk)
                        count.seek(0)
                        count.write(b"%d" % done)
            return {"sha256": digest.hexdigest(), "size": size}

        with Path(progress).open("wb", buffering=0) as count, ThreadPoolExecutor(8) as pool:
            return dict(zip(paths, pool.map(read, paths), strict=True))

    def _url(self, path: str, commit: str | None, endpoint: str) -> str:
        return huggingface_hub.hf_hub_url(self.name, path, revision=commit, endpoint=endpoint)


def _stated_hash(file: hf_api.RepoFile) -> str | None:
    """Only a file in Git LFS has one. For a gated model, the hub may mask it with stars."""
    sha256 = file.lfs.sha256 if file.lfs else ""
    return sha256 if re.fullmatch("[0-9a-f]{64}", sha256) else None


def _kind(error: Exception) -> str:
    if isinstance(error, errors.GatedRepoError):
        return "gated"
    if isinstance(error, errors.RevisionNotFoundError):
        return "revision"
    # A hub answers a misspelt name with 401 too, so as not to reveal its private models.
    if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 404):
        return "name"
    return "name" if isinstance(error, errors.HFValidationError) else "other"


def answer(job: Table) -> Table:
    model = HubClient(**job["model"])
    try:
        return {"result": getattr(model, job["ask"])(**job["arguments"])}
    except Exception as error:  # The library passes on those of its HTTP client and of json too.
        detail = str(error).strip().partition("\n")[0] or type(error).__name__
        if token := huggingface_hub.get_token():
            detail = detail.replace(token, "****")
        return {"error": _kind(error), "detail": detail, "may_send_token": model.token is None}


if __name__ == "__main__":
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
