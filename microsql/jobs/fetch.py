"""Downloading the papers' data sets."""

import atexit
import dataclasses
import logging
import os
import shutil
import tempfile
import time
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from microsql.errors import DataError, MicrosqlError, SettingError, make_unknown_name_error
from microsql.jobs.fetch_converters import CONVERTERS
from microsql.jobs.ingest import store
from microsql.jobs.receipt import Receipt
from microsql.warehouse.file import WarehouseFile

CONNECT_TIMEOUT_SECONDS = 4
READ_TIMEOUT_SECONDS = 30
RETRY_SECONDS = (0.5, 1.5, 4)

log = logging.getLogger(__name__)


@cache
def load_catalogue() -> dict[str, Any]:
    """The entries of `fetch.toml` by data set name, each with its `files` and `citation`."""
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def fetch(
    file: WarehouseFile,
    names: Sequence[str],
    *,
    all: bool,
    mirror: str | None,
    replace: bool,
    report: Callable[[Receipt], None],
) -> list[Receipt]:
    """A data set that fails does not hold up the others, unless the server cannot be reached."""
    for name in names:
        if name not in load_catalogue():
            raise make_unknown_name_error("data set", name, load_catalogue())
    if not names and not all:
        raise SettingError(f"Give --all, or some of: {', '.join(load_catalogue())}.")
    mirror = mirror or os.environ.get("MICROSQL_MIRROR")
    if mirror and not mirror.startswith(("http://", "https://")):
        raise SettingError(f"A mirror's address starts with http:// or https://, not {mirror!r}.")
    receipts, failures = [], []
    for name in load_catalogue() if all else dict.fromkeys(names):
        entry = load_catalogue()[name]
        try:
            paths = [fetch_source_file(source, mirror) for source in entry["files"]]
            dataset = dataclasses.replace(
                CONVERTERS[name](*paths), source=paths[0].name, citation=entry["citation"]
            )
            receipts.append(store(file, name, dataset, replace=replace))
        except DataError as error:
            failures.append(f"{name}: {error}")
        else:
            report(receipts[-1])
    if failures:
        raise DataError("\n".join(failures))
    return receipts


def fetch_source_file(source: dict[str, Any], mirror: str | None) -> Path:
    """The cached copy of a catalogue `source`, downloaded from `mirror` or else its own URL."""
    if not mirror:
        return _download(source["url"], source["sha256"])
    directory = mirror.rstrip("/")
    try:
        return _download(f"{directory}/{source['url'].rpartition('/')[2]}", source["sha256"])
    except _NotFoundError:
        if "mirrored" not in source:
            raise
        return _download(f"{directory}/{source['mirrored']['name']}", source["mirrored"]["sha256"])


class _NotFoundError(DataError):
    """The server answers, but not with the file."""


def _download(url: str, sha256: str) -> Path:
    """pooch keeps a file only when it is whole and has the checksum, and then reuses it."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    directory = _get_download_directory()
    try:
        return Path(
            pooch.retrieve(
                url, sha256, url.rpartition("/")[2], directory, None, _download_with_retries
            )
        )
    except requests.HTTPError as error:
        raise _NotFoundError(f"The server answered {error}") from None
    except requests.exceptions.ChunkedEncodingError:
        raise DataError(f"The connection dropped while downloading {url}. Try again.") from None
    except requests.exceptions.SSLError as error:
        raise MicrosqlError(
            f"No secure connection to {url}, most often because its certificate is not trusted. If "
            "your network inspects HTTPS, set REQUESTS_CA_BUNDLE to its certificate file. "
            f"({error})"
        ) from None
    except requests.RequestException:
        raise MicrosqlError(
            f"Cannot reach {url}: this machine is offline, or the server refused or dropped the "
            "connection. Try again, or name a mirror with --mirror or $MICROSQL_MIRROR."
        ) from None
    except ValueError:
        raise DataError(f"{url} does not have the pinned checksum, and was discarded.") from None
    except OSError as error:
        raise MicrosqlError(f"Cannot keep downloads in {directory}: {error}") from None


def _download_with_retries(url: str, output: str, owner: None) -> None:
    import pooch

    log.info("Downloading %s", url)
    download = pooch.HTTPDownloader(
        chunk_size=1 << 16, timeout=(CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS)
    )
    for delay_seconds in RETRY_SECONDS:
        try:
            return download(url, output, owner)
        except OSError as error:
            if not _is_transient(error):
                raise
            log.warning("The download failed (%s). Trying again.", error)
            time.sleep(delay_seconds)
    return download(url, output, owner)


def _is_transient(error: OSError) -> bool:
    """Whether it is HTTP 429 or 5xx, or an open connection that dropped or timed out."""
    import requests
    from urllib3.exceptions import MaxRetryError

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code == 429
    never_connected = any(isinstance(cause, MaxRetryError) for cause in error.args)
    transient_errors = (
        requests.ConnectionError,
        requests.Timeout,
        requests.exceptions.ChunkedEncodingError,
    )
    return isinstance(error, transient_errors) and not never_connected


def _get_download_directory() -> Path:
    """The user's cache, or without one a temporary directory until exit."""
    with suppress(OSError, RuntimeError):
        directory = user_cache_path("microsql") / "downloads"
        directory.mkdir(parents=True, exist_ok=True)
        if os.access(directory, os.W_OK):
            return directory
    directory = Path(tempfile.mkdtemp(prefix="microsql-"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory
