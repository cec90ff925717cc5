"""Computing tasks on a Dask cluster. Workers need microsql; the scheduler needs only Dask.

Functions that are sent as code are nested ones, which pickle by value. Another release of Python
would crash on them, so they go only to processes that have been checked.
"""

import asyncio
import logging
import operator
import pickle
import pkgutil
import platform
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from dask.task_spec import Task as DaskTask
from distributed import Client, Scheduler

from microsql.analyses.task import Rows, Task
from microsql.data.dataset import Dataset
from microsql.runner.remote import (
    ClusterError,
    RunPlugin,
    get_local_release,
    parse_python_release,
    require_same_release,
)
from microsql.studies.base import Study

CONNECT_TIMEOUT_SECONDS = 3
RESPONSE_TIMEOUT_SECONDS = 60
RECOUNT_SECONDS = 2.0
PLUGIN_PREFIX = "microsql-"
# By name, which only the worker looks up: the scheduler unpickles every task.
COMPUTE = DaskTask(None, pkgutil.resolve_name, "microsql.runner.remote:compute")

log = logging.getLogger(__name__)


class Cluster:
    """Workers may join and leave. Dask reassigns the tasks of a lost worker."""

    def __init__(self, client: Client, address: str, plugin_name: str) -> None:
        self._client, self._address, self._plugin_name = client, address, plugin_name
        self._executor = client.get_executor(pure=False)
        self._cores: int | None = None
        self._counted_at = 0.0

    def count_cores(self) -> int:
        if self._cores is None or time.monotonic() > self._counted_at + RECOUNT_SECONDS:
            with self._wrap_errors():
                cores = sum(
                    self._client.nthreads(callback_timeout=RESPONSE_TIMEOUT_SECONDS).values()
                )
            if cores == 0 and self._cores != 0:
                log.warning("The scheduler at %s has no workers. Waiting for one.", self._address)
            self._cores, self._counted_at = cores, time.monotonic()
        return self._cores

    def submit(self, task: Task) -> Future[Rows]:
        with self._wrap_errors():
            return self._executor.submit(
                operator.call, COMPUTE, self._plugin_name, pickle.dumps(task)
            )

    def _wrap_errors(self) -> AbstractContextManager[None]:
        if self._client.status != "running":
            raise ClusterError(f"The connection to the scheduler at {self._address} is lost.")
        return _wrap_cluster_errors(self._address)


@contextmanager
def connect_cluster(
    study: Study, datasets: Mapping[str, Dataset], address: str
) -> Iterator[Cluster]:
    """Connect to the scheduler at `address`, check versions, and send workers the study's data."""
    if not address.strip():
        raise ClusterError("The scheduler's address is empty. Give it as tcp://HOST:PORT.")
    with _wrap_cluster_errors(address):
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    # A plugin reaches each worker once, also those that join later, and outlives any of them.
    name = PLUGIN_PREFIX + client.id
    dask_log = logging.getLogger("distributed.client")
    dask_log.addFilter(_filter_reconnect_logs)
    try:
        with _wrap_cluster_errors(address):
            _check_workers(client, _list_compatible_workers(client))
            _drop_plugins_of_killed_runs(client)
            _register_plugin(client, RunPlugin(study, datasets), name)
        yield Cluster(client, address, name)
    finally:
        with suppress(Exception):
            if client.status == "running":
                client.unregister_worker_plugin(name)
        with suppress(Exception):
            client.close(timeout=1)
        dask_log.removeFilter(_filter_reconnect_logs)


def _filter_reconnect_logs(record: logging.LogRecord) -> bool:
    """Dask logs the end of its attempts to reconnect with a traceback."""
    return not isinstance(record.msg, asyncio.CancelledError)


@contextmanager
def _wrap_cluster_errors(address: str) -> Iterator[None]:
    try:
        yield
    except ClusterError:
        raise
    except Exception as error:
        # Dask reports a lost connection in many classes, some of them as plain as Exception.
        raise ClusterError(f"Cannot use the Dask scheduler at {address}: {error}") from error


def _register_plugin(client: Client, plugin: RunPlugin, name: str) -> None:
    try:
        client.register_plugin(plugin, name)
    except OSError:
        # A worker died during the call.
        client.register_plugin(plugin, name)


def _list_compatible_workers(client: Client) -> list[str]:
    """The workers' addresses, after a version check that sends no code to them."""
    versions: Any = client.get_versions()
    responses = {f"worker {address}": response for address, response in versions["workers"].items()}
    local_release = parse_python_release(platform.python_version())
    for process, response in ({"scheduler": versions["scheduler"]} | responses).items():
        if isinstance(response, dict):
            require_same_release(
                process, parse_python_release(response["host"]["python"]), local_release
            )
    return list(versions["workers"])


def _check_workers(client: Client, workers: list[str]) -> None:
    def get_worker_release() -> dict[str, str]:
        try:
            from microsql.runner.remote import get_local_release
        except ImportError as error:
            return {"microsql": f"none ({error})"}
        return get_local_release()

    responses: dict[str, Any] = client.run(get_worker_release, workers=workers, on_error="return")
    for worker, response in responses.items():
        if isinstance(response, dict):
            require_same_release(f"worker {worker}", response, get_local_release())
        elif not isinstance(response, OSError):
            raise ClusterError(f"The worker {worker} cannot load microsql: {response}")


def _drop_plugins_of_killed_runs(client: Client) -> None:
    def find_orphaned_plugins(dask_scheduler: Scheduler) -> list[str]:
        names = [name for name in dask_scheduler.worker_plugins if name.startswith(PLUGIN_PREFIX)]
        return [n for n in names if n.removeprefix(PLUGIN_PREFIX) not in dask_scheduler.clients]

    for name in client.run_on_scheduler(find_orphaned_plugins):
        # Another run may be dropping the same one.
        with suppress(ValueError, OSError):
            client.unregister_worker_plugin(name)
