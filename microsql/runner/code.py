"""Which code decides a task's rows. A run is resumed, or shared out, only on the same code."""

import hashlib
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from microsql.genes.table import BUILT_IN, identify_gene_table

PACKAGE = Path(__file__).parent.parent
# The top layers only parse arguments and display stored rows. No other package imports them.
PRESENTATION_PACKAGES = ("api", "cli", "report")
# Bytecode differs between machines, and only a wheel has the SQL inside the package.
IGNORED_PATH = re.compile(
    rf"({'|'.join(PRESENTATION_PACKAGES)}|sql)/.*|(.*/)?(\.|__pycache__).*|.*~"
)
LIBRARIES = ("numba", "numpy", "pywavelets", "scikit-learn", "scipy")


def get_code_versions() -> dict[str, str]:
    """What decides a task's rows: our source, the LIBRARIES, and the gene table in use."""
    return _get_installed_versions() | {"gene table": identify_gene_table()}


@cache
def _get_installed_versions() -> dict[str, str]:
    """The digest of the package's modules and data as `source`, and the LIBRARIES' versions.

    A file counts unless it matches IGNORED_PATH, so a new package is covered by default.
    """
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*")):
        if not IGNORED_PATH.fullmatch(name) and (PACKAGE / name).is_file():
            digest.update(name.encode() + (PACKAGE / name).read_bytes())
    return {"source": digest.hexdigest()[:16]} | {name: version(name) for name in LIBRARIES}


def describe_libraries() -> str:
    """The versions of Python, the LIBRARIES and DuckDB, as `runs.libraries` stores them."""
    releases = [f"{name} {get_code_versions()[name]}" for name in LIBRARIES]
    if (table := identify_gene_table()) != BUILT_IN:
        releases.append(f"gene table {table}")
    return ", ".join(
        [f"Python {platform.python_version()}", *releases, f"duckdb {version('duckdb')}"]
    )
