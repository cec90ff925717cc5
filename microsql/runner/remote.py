"""The part of a run that lives on each Dask worker."""

import pickle
import platform
import threading
from collections.abc import Mapping
from typing import Any

from distributed import Worker, WorkerPlugin, get_worker

from microsql.analyses.task import Rows
from microsql.data.dataset import Dataset
from microsql.errors import MicrosqlError
from microsql.runner.code import get_code_versions
from microsql.runner.local import limit_blas_threads
from microsql.studies.base import Study
from microsql.version import __version__

_unpickle_lock = threading.Lock()


class ClusterError(MicrosqlError):
    """The scheduler or a worker cannot be used."""


def parse_python_release(version: str) -> dict[str, str]:
    """Pickled code keeps its meaning within a minor release, such as 3.11."""
    return {"Python": ".".join(version.split(".")[:2])}


def get_local_release() -> dict[str, str]:
    """The versions of Python, microsql and its libraries, and the source digest, by name."""
    return (
        parse_python_release(platform.python_version())
        | {"microsql": __version__}
        | get_code_versions()
    )


def require_same_release(process: str, remote: Mapping[str, str], local: Mapping[str, str]) -> None:
    """Raise a `ClusterError` that names `process` if a `remote` version differs from `local`."""
    for name, version in local.items():
        if remote.get(name) != version:
            raise ClusterError(
                f"The {process} has another version: its {name} is {remote.get(name)}, and "
                f"this machine's is {version}. Install the same releases everywhere."
            )


class RunPlugin(WorkerPlugin):
    """The study and its data. They stay pickled until the worker is known to have the same code."""

    def __init__(self, study: Study, datasets: Mapping[str, Dataset]) -> None:
        self.release = get_local_release()
        self.pickled: bytes | None = pickle.dumps((study, datasets), pickle.HIGHEST_PROTOCOL)

    def setup(self, worker: Worker) -> None:
        self.address = worker.address

    def compute(self, pickled_task: bytes) -> Rows:
        with _unpickle_lock:
            if self.pickled is not None:
                require_same_release(f"worker {self.address}", get_local_release(), self.release)
                self.study, self.datasets = pickle.loads(self.pickled)
                self.pickled = None
        # Dask owns the threads, and some libraries keep the limit for each.
        limit_blas_threads()
        task = pickle.loads(pickled_task)
        return self.study.compute(task, self.datasets[task.dataset])


def compute(plugin_name: str, pickled_task: bytes) -> Rows:
    """Compute a task on a Dask worker, with the study in the plugin `plugin_name`."""
    plugin: Any = get_worker().plugins[plugin_name]
    return plugin.compute(pickled_task)
