"""Cohorts of one disease from labs that each shift every gene."""

import shlex

import numpy as np
from click.testing import CliRunner

from microsql.cli import app
from microsql.data.dataset import Dataset

N_GENES = 300
LEVELS = np.random.default_rng(0).normal(8, 1.5, N_GENES)
EFFECTS = np.where(np.arange(N_GENES) % 10 == 0, np.resize([1.6] * 10 + [-1.6] * 10, N_GENES), 0)


def simulate_lab(
    number,
    sizes=(20, 20),
    *,
    names=("well", "ill"),
    shift=0.7,
    effect=1.0,
    unlogged=False,
    genes=slice(None),
):
    rng = np.random.default_rng([1, number])
    y = np.repeat([0, 1], sizes)
    x = LEVELS + rng.normal(0, shift, N_GENES) + rng.normal(size=(len(y), N_GENES))
    x += effect * (y[:, None] - 0.5) * EFFECTS
    return Dataset(
        values=np.ascontiguousarray((2**x if unlogged else x)[:, genes]),
        samples=tuple(f"lab{number}_{i}" for i in range(len(y))),
        features=tuple(f"g{j + 1:04}" for j in range(N_GENES))[genes],
        labels=tuple(names[k] for k in y),
    )


def run_command(warehouse, line, *, with_notes=True):
    """A command as it was printed."""
    program, *words = shlex.split(line)
    assert program == "microsql"
    result = CliRunner().invoke(app, [*words, "--db", str(warehouse.path)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output if with_notes else result.stdout
