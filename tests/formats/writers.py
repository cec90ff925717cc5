"""One small data set, written in every format."""

import gzip

import numpy as np
import polars as pl

from microsql.data.dataset import Dataset
from microsql.data.labelling.options import Labelling
from microsql.formats.matrix import Hints
from microsql.formats.read import read


def make_example_dataset(seed=0, n_samples=6, n_features=9, missing=0.0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(n_samples, n_features)) * 10.0 ** random.integers(-6, 6)
    values[1:, 1:][random.random((n_samples - 1, n_features - 1)) < missing] = np.nan
    return Dataset(
        values=values,
        samples=tuple(f"GSM{n + 1}" for n in range(n_samples)),
        features=tuple(f"{n}_at" for n in range(n_features)),
        labels=tuple(("tumör", "normal")[n % 2] for n in range(n_samples)),
    )


def read_source(source, labels=None, *, hints=None, **labelling):
    return read(source, labels, Labelling(**labelling), hints or Hints(), require_labels=True)


def save_file(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def format_lines(rows, delimiter="\t", missing="NA"):
    def format_cell(cell):
        return missing if isinstance(cell, float) and np.isnan(cell) else str(cell)

    return "".join(delimiter.join(map(format_cell, row)) + "\n" for row in rows)


def build_sample_rows(data):
    rows = zip(data.samples, data.labels, data.values.tolist(), strict=True)
    return [["sample", "class", *data.features], *([s, c, *row] for s, c, row in rows)]


def build_gene_rows(data, *extra):
    rows = zip(data.features, data.values.T.tolist(), strict=True)
    return [[feature, *extra, *row] for feature, row in rows]


def write_cls(folder, data):
    codes = " ".join(map(str, 1 - data.codes))
    return save_file(folder, "x.cls", f"{len(data.samples)} 2 1\n# tumör normal\n{codes}\n")


def write_csv(folder, data):
    return save_file(folder, "x.csv", format_lines(build_sample_rows(data), ",", "")), None


def write_gzipped(folder, data):
    return save_file(
        folder, "x.gz", gzip.compress(write_csv(folder, data)[0].read_bytes(), mtime=0)
    ), None


def write_r_table(folder, data):
    sheet = format_lines(
        [["id", "class"], *zip(data.samples[::-1], data.labels[::-1], strict=True)]
    )
    rows = [[f'"{row[0]}"', *row[1:]] for row in build_gene_rows(data)]
    text = format_lines([[f'"{sample}"' for sample in data.samples], *rows], " ")
    return save_file(folder, "x.txt", text), save_file(folder, "sheet.txt", sheet)


def write_gct12(folder, data):
    head = [["#1.2"], data.values.T.shape, ["Name", "Description", *data.samples]]
    return save_file(folder, "x.gct", format_lines(head + build_gene_rows(data, "na"))), write_cls(
        folder, data
    )


def write_gct13(folder, data):
    head = [["#1.3"], [*data.values.T.shape, 1, 1], ["id", "entrez", *data.samples]]
    rows = [*head, ["class", "na", *data.labels], *build_gene_rows(data, -666)]
    return save_file(folder, "x.gct", format_lines(rows)), None


def write_res(folder, data):
    header = ["Description", "Accession", *(cell for s in data.samples for cell in (s, ""))]
    rows = [["a gene", f, *(x for v in row for x in (v, "P"))] for f, *row in build_gene_rows(data)]
    text = format_lines([header, ["", ""], [len(rows)], *rows])
    return save_file(folder, "x.res", text), write_cls(folder, data)


def write_series(folder, data):
    rows = [
        ["!Series_title", '"A study"'],
        ["!Sample_title", *(f'"{c} of P{n // 2}"' for n, c in enumerate(data.labels))],
        ["!Sample_geo_accession", *data.samples],
        ["!Sample_characteristics_ch1", *(f'"tissue: {label}"' for label in data.labels)],
        ["!series_matrix_table_begin"],
        ["ID_REF", *data.samples],
        *build_gene_rows(data),
        ["!series_matrix_table_end"],
    ]
    return save_file(folder, "x_series_matrix.txt", format_lines(rows, missing="null")), None


def write_soft(folder, data):
    text = f"^DATASET = GDS1\n!dataset_feature_count = {len(data.features)}\n"
    for label in data.classes:
        members = ",".join(data.filter_samples("class", [label]).samples)
        text += f"^SUBSET = 1\n!subset_description = {label}\n!subset_sample_id = {members}\n"
        text += "!subset_type = disease state\n"
    table = format_lines([["ID_REF", "IDENTIFIER", *data.samples], *build_gene_rows(data, "TP53")])
    return save_file(
        folder, "x.soft", f"{text}!dataset_table_begin\n{table}!dataset_table_end\n"
    ), None


def write_arff(folder, data):
    head = "% A remark\n@relation x\n@attribute id string\n@attribute kind {'tumör', normal}\n"
    head += "".join(f"@attribute '{feature}' numeric\n" for feature in data.features)
    return save_file(
        folder, "x.arff", f"{head}@data\n" + format_lines(build_sample_rows(data)[1:], ",", "?")
    ), None


def write_c45(folder, data):
    declared = "".join(f"{feature}: continuous.\n" for feature in data.features)
    save_file(folder, "x.names", f"tumör, normal. | the classes\n\n{declared}")
    rows = [[*row, label + "."] for _, label, *row in build_sample_rows(data)[1:]]
    return save_file(folder, "x_train.data", format_lines(rows, ",", "?")), None


def write_orange(folder, data):
    header, *rows = build_sample_rows(data)
    types, flags = ["s", "d", *"c" * len(data.features)], ["meta", "class"]
    return save_file(
        folder, "x.tab", format_lines([header, types, flags, *rows], missing="?")
    ), None


def build_frame(data):
    header, *rows = build_sample_rows(data)
    return pl.DataFrame(rows, schema=header, orient="row").fill_nan(None)


def write_parquet(folder, data):
    build_frame(data).write_parquet(folder / "x.parquet")
    return folder / "x.parquet", None


def write_xlsx(folder, data):
    build_frame(data).write_excel(folder / "x.xlsx")
    return folder / "x.xlsx", None


def write_matlab(folder, data):
    from scipy.io import savemat

    texts = {"Y": data.labels, "genes": data.features, "ids": data.samples}
    variables = {key: np.array(cells, dtype=object) for key, cells in texts.items()}
    savemat(folder / "x.mat", {"X": data.values, **variables}, do_compression=True)
    return folder / "x.mat", None


def build_anndata(data, sparse=False):
    import pandas as pd
    from anndata import AnnData
    from scipy.sparse import csr_matrix

    return AnnData(
        csr_matrix(data.values) if sparse else data.values,
        obs=pd.DataFrame({"tissue": data.labels}, index=data.samples),
        var=pd.DataFrame(index=data.features),
    )


def write_h5ad(folder, data):
    build_anndata(data, sparse=len(data.samples) % 2).write_h5ad(folder / "x.h5ad")
    return folder / "x.h5ad", None


TEXT_WRITERS = [
    write_csv,
    write_r_table,
    write_gct12,
    write_gct13,
    write_res,
    write_series,
    write_soft,
    write_arff,
    write_c45,
    write_orange,
]
WRITERS = [*TEXT_WRITERS, write_gzipped, write_parquet, write_xlsx, write_matlab, write_h5ad]
