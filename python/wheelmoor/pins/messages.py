"""What `pin` has to say about indexes and releases. URLs lose their secrets here."""

from collections.abc import Iterable, Sequence
from os import PathLike

from wheelmoor.errors import WheelmoorError
from wheelmoor.pins import urls

_Path = str | PathLike[str]
_ASK = "Do not use it until the index's operator explains why."


def refused(url: str, status: int) -> str:
    remedy = ""
    if status in (401, 403):
        remedy = (
            ". If it needs a login, put one in ~/.netrc or in the URL given to --index;"
            " some indexes also answer so for a project that they do not have."
        )
    return f"{urls.public(url)} answered HTTP {status}{remedy}"


def oversized(url: str, limit: int) -> WheelmoorError:
    return WheelmoorError(
        f"{urls.public(url)} sent more than the {limit} bytes that make sense for it. "
        "Check that the URL is that of a package index."
    )


def leads_nowhere(url: str) -> WheelmoorError:
    return WheelmoorError(
        f"{urls.public(url)} leads to no valid http or https URL. Tell its operator."
    )


def gave_up(url: str, attempts: int, cause: str) -> WheelmoorError:
    return WheelmoorError(
        f"gave up on {urls.public(url)} after {attempts} attempts: {cause}. "
        "Check the address and the network, or try again later."
    )


def untrusted(url: str, cause: str) -> WheelmoorError:
    return WheelmoorError(
        f"{urls.public(url)} has a certificate that is not trusted ({cause}). "
        "Set SSL_CERT_FILE to a bundle that holds its issuer."
    )


def bad_bundle(path: str, error: OSError) -> WheelmoorError:
    return WheelmoorError(
        f"SSL_CERT_FILE names {path}, which is no bundle of certificates ({error.strerror}). "
        "Correct or unset it."
    )


def bad_proxy() -> WheelmoorError:
    return WheelmoorError(
        "one of HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY can't be used. "
        "A proxy is given as http://HOST:PORT."
    )


def bad_netrc(path: str) -> WheelmoorError:
    return WheelmoorError(
        f"{path} is not a valid netrc file. "
        "Each entry reads: machine HOST login USER password PASSWORD"
    )


def not_a_page(url: str) -> WheelmoorError:
    return WheelmoorError(
        f"{urls.public(url)} is not a project page of version 1 of the simple repository API. "
        "Give --index the URL that pip's --index-url takes."
    )


def listed_twice(url: str, filename: str) -> WheelmoorError:
    return WheelmoorError(
        f"{url} lists {filename} twice, with different hashes. "
        "Use an index that has one source for this project."
    )


def other_hash(url: str, found: str, listed: str | None) -> WheelmoorError:
    return WheelmoorError(f"{url} has sha256 {found}, but its index lists {listed}. {_ASK}")


def other_size(url: str, found: int, listed: int) -> WheelmoorError:
    return WheelmoorError(f"{url} has {found} bytes, but its index lists {listed}. {_ASK}")


def other_layout(index: str, filename: str) -> WheelmoorError:
    return WheelmoorError(
        f"{index} stands in for the default index but lays its files out differently, so the pin "
        f"of {filename} would lead nowhere. Pass it as --index to record its own URLs, or unset "
        "the variable or the uv setting that names it."
    )


def no_target(release: str, reasons: Sequence[str], needs: str, index: str) -> WheelmoorError:
    return WheelmoorError(
        "\n  ".join([f"{release} can be pinned for no target.", *reasons])
        + f"\nIt needs a wheel for {needs}, and so does each bundled dependency, on {index}. "
        "Try another release or --index, or change --bundle or --with."
    )


def lost_targets(path: _Path, targets: Sequence[str]) -> WheelmoorError:
    return WheelmoorError(
        f"{path} would lose {', '.join(targets)}: they are not asked for, or wheels that they "
        "need are gone or yanked. Nothing was written. Pass --prune to drop these targets."
    )


def new_hashes(changes: Iterable[str]) -> WheelmoorError:
    return WheelmoorError(
        "\n  ".join(["files have a new sha256 under their old name:", *sorted(changes)])
        + "\nNothing was written. Find out why from the publisher or the mirror's operator. "
        "To accept the new bytes, delete the pin files named here and pin them again."
    )
