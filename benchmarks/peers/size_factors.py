"""Size factors beside PyDESeq2's and beside library sizes, on the real cohorts of raw counts."""

from pathlib import Path

import numpy as np
from pydeseq2.preprocessing import deseq2_norm

from benchmarks.common import build_data_parser, print_row
from microsql.formats import read_dataset
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.preparation.size_factors import compute_size_factors
from microsql.resampling.engine import get_full_training

COHORTS = ("breaster_tcga", "cervical", "montgomery", "pickrell", "tb_india", "tb_london")


def main() -> None:
    parser = build_data_parser(__doc__)
    parser.set_defaults(data=Path("../shared/cohorts"))
    directory = parser.parse_args().data
    print("The standard deviation of the log ratio to PyDESeq2's size factors:")
    print_row(["cohort", "one reference", "mean reference", "library size"], header=True)
    for name in COHORTS:
        dataset = read_dataset(directory / f"{name}.csv.gz", label="class")
        x, logarithm = dataset.values, Prepare().choose(get_full_training(dataset))
        ours = [
            compute_size_factors(x, one.reference)
            for one in (logarithm, logarithm.with_pooled_reference(x))
        ]
        theirs = deseq2_norm(x)[1]
        print_row([name, *(float(np.log(own / theirs).std()) for own in (*ours, x.sum(axis=1)))])


if __name__ == "__main__":
    main()
