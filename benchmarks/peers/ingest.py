"""Reading a table, or a directory of them, with pandas and storing it in DuckDB.

Run as `python -P FILE TABLE DATABASE SAMPLES_IN`, it prints the time at which the table was read.
"""

import sys
import time
from pathlib import Path


def store(features, levels, database, table="matrix"):
    """A list for each feature is quicker than a column for each sample, or DuckDB's read_csv."""
    import duckdb
    import polars as pl

    with duckdb.connect(database) as connection:
        connection.register("rows", pl.DataFrame({"feature": list(features), "levels": levels}))
        connection.execute(f"create table {table} as from rows")


def read_directory(directory):
    """The usual loop over files of one sample each."""
    import pandas as pd

    return pd.concat(
        {
            path.stem: pd.read_csv(path, sep="\t", header=None, index_col=0).iloc[:, 0]
            for path in sorted(directory.iterdir())
        },
        axis=1,
    )


if __name__ == "__main__":
    import pandas as pd

    source = Path(sys.argv[1])
    frame = read_directory(source) if source.is_dir() else pd.read_csv(source, index_col=0)
    print(time.time())
    frame = frame.T if sys.argv[3] == "rows" else frame
    store(frame.index, frame.to_numpy(), sys.argv[2])
