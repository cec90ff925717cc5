"""Downloads, always from a server on the loopback interface."""

import hashlib
import io
import socket
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from microsql.errors import DataError, MicrosqlError, SettingError
from microsql.formats import read_dataset
from microsql.jobs import fetch
from microsql.jobs.fetch_converters import CONVERTERS
from tests.support import SHARED, needs_shared


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class Dropping(Quiet):
    def copyfile(self, source, target):
        target.write(source.read(20))


@contextmanager
def serve_directory(directory, handler=Quiet):
    with HTTPServer(("127.0.0.1", 0), partial(handler, directory=directory)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, and a default mirror whose port is closed."""
    monkeypatch.setattr(fetch, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(fetch, "RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MICROSQL_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path / "cache" / "downloads"


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A small stand-in for duke's archive, with its checksum pinned."""
    path = tmp_path / "libsvm-data.tar.bz2"
    content = b"1 1:0.5 2:1.5\n-1 1:2.5 2:3.5\n1 1:4.5 2:5.5\n"
    member = tarfile.TarInfo("libsvm-data/duke")
    member.size = len(content)
    with tarfile.open(path, "w:bz2") as file:
        file.addfile(member, io.BytesIO(content))
    source = fetch.load_catalogue()["duke"]["files"][0]
    monkeypatch.setitem(source, "sha256", hashlib.sha256(path.read_bytes()).hexdigest())
    return path


def test_fetched_data_set_has_its_citation_and_needs_no_second_download(warehouse, archive):
    with serve_directory(archive.parent) as mirror:
        (receipt,) = warehouse.fetch("duke", mirror=mirror)
    assert receipt.class_counts == {"ERneg": 1, "ERpos": 2}
    assert warehouse.sql("select citation from datasets").item().startswith("West M")
    assert warehouse.fetch("duke")[0].outcome == "unchanged"


def test_file_with_another_checksum_is_discarded(unwritten, archive, cache):
    archive.write_bytes(archive.read_bytes() + b"x")
    with serve_directory(archive.parent) as mirror, pytest.raises(DataError, match="checksum"):
        unwritten.fetch("duke", mirror=mirror)
    assert not list(cache.iterdir())
    assert not unwritten.path.exists()


def test_dropped_connection_leaves_nothing_and_can_be_retried(warehouse, archive, cache):
    with (
        serve_directory(archive.parent, Dropping) as mirror,
        pytest.raises(DataError, match="dropped"),
    ):
        warehouse.fetch("duke", mirror=mirror)
    assert not list(cache.iterdir())
    with serve_directory(archive.parent) as mirror:
        assert warehouse.fetch("duke", mirror=mirror)[0].outcome == "added"


def test_transient_server_errors_are_retried(warehouse, archive):
    class Moody(Dropping):
        def do_GET(self):
            next(answers)(self)

    def send_complete(request):
        request.copyfile = partial(Quiet.copyfile, request)
        Quiet.do_GET(request)

    answers = iter(
        [lambda request: request.send_error(503), lambda _: None, Quiet.do_GET, send_complete]
    )
    with serve_directory(archive.parent, Moody) as mirror:
        assert warehouse.fetch("duke", mirror=mirror)[0].outcome == "added"


def test_tls_failure_is_reported_as_tls_error(warehouse, archive):
    class NoTls(Quiet):
        def handle(self):
            self.request.recv(4096)
            self.wfile.write(b"HTTP/1.0 400 Bad request\r\n\r\n")

    with (
        serve_directory(archive.parent, NoTls) as mirror,
        pytest.raises(MicrosqlError, match="certificate"),
    ):
        warehouse.fetch("duke", mirror=mirror.replace("http", "https"))


def test_download_needs_no_cache(warehouse, archive, cache):
    cache.parent.write_text("A file is in the way.")
    with serve_directory(archive.parent) as mirror:
        assert warehouse.fetch("duke", mirror=mirror)[0].outcome == "added"


def test_missing_file_does_not_block_other_downloads(warehouse, archive):
    with serve_directory(archive.parent) as mirror, pytest.raises(DataError, match=r"colon.*404"):
        warehouse.fetch("colon", "duke", mirror=mirror)
    assert warehouse.datasets()["dataset"].to_list() == ["duke"]


def test_offline_fetch_stops_at_the_first_file(warehouse, caplog):
    caplog.set_level("INFO", "microsql")
    with pytest.raises(MicrosqlError, match="offline"):
        warehouse.fetch(all=True)
    assert len(caplog.records) == 1


@pytest.mark.parametrize(("names", "message"), [((), "--all"), (("colom",), "'colon'")])
def test_names_are_checked_first(warehouse, names, message):
    with pytest.raises(SettingError, match=message):
        warehouse.fetch(*names)


@needs_shared
@pytest.mark.parametrize("name", CONVERTERS)
def test_fetched_data_equal_the_reference_copies(name):
    with serve_directory(SHARED / "datasets" / "sources") as mirror:
        paths = [
            fetch.fetch_source_file(source, mirror)
            for source in fetch.load_catalogue()[name]["files"]
        ]
    fetched = CONVERTERS[name](*paths)
    reference = read_dataset(SHARED / "datasets" / f"{name}.csv.gz")
    if name == "breast":
        reference = reference.filter_samples("part", ["train"])
    assert np.array_equal(fetched.values, reference.values, equal_nan=True)
    assert fetched.sample_annotations == reference.sample_annotations
    assert fetched.labels == reference.labels
    assert fetched.samples == reference.samples or name == "srbct"
    assert fetched.features == reference.features or name in ("dlbcl", "prostate")
