"""The public files of the two papers' data sets, each turned into a labelled data set."""

import re
import tarfile
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from microsql.data.dataset import Dataset
from microsql.errors import DataError
from microsql.formats import names
from microsql.formats.matrix import Columns, Matrix, Sheet
from microsql.formats.read import read_dataset
from microsql.formats.readers.frames import as_text, to_dense_array
from microsql.formats.text.files import wrap_reader_errors

# The rows of Gordon et al.'s training set, which the source does not mark.
LUNG_TRAINING_ROWS = (
    *(0, 1, 2, 4, 5, *range(12, 23)),
    *(44, 52, 64, 71, 86, 100, 115, 128, 133, 151, 161, 164, 171, 174, 177, 179),
)


def convert_beer(expression: Path, survival: Path) -> Dataset:
    table = _read_r_objects(expression)["beer.exprs"]
    status = _read_r_objects(survival)["beer.survival"].loc[table.columns, "status"]
    labels = _decode_classes(status, {"0": "alive", "1": "dead"})
    return _build_dataset(table.T, labels, samples=table.columns, features=table.index)


def convert_brca(path: Path) -> Dataset:
    """The ROC paper's 3,170 genes are those with no ratio above 20."""
    table = _read_r_objects(path)["Hedenfalk"]
    kept = np.all(table.values <= 20, axis=1)
    features = np.array(names.generate_feature_ids(len(kept)))[kept]
    return _build_dataset(table.values[kept].T, table["dim_1"].values, features=features)


def convert_breast(path: Path) -> Dataset:
    """The source holds the training part only."""
    study = _read_r_objects(path)["VEER"]
    patients, genes = study.phenoData.data, study.featureData.data
    return _build_dataset(
        study.assayData.frame["exprs"].values.T,
        _decode_classes(patients["class"], {"DM": "relapse", "NODM": "non-relapse"}),
        samples=[f"s{int(name[1:]):03}" for name in patients.index],
        features=genes.index,
        training=range(len(patients)),
        feature_annotations={"symbol": as_text(genes["symbol"])},
    )


def convert_cns(path: Path) -> Dataset:
    """The source has _ for the / in control probes' ids."""
    table = read_dataset(path)
    features = [re.sub(r"^(AFFX-H\w+?)_([MX]\d)", r"\1/\2", name) for name in table.features]
    labels = _decode_classes(table.labels, {"1": "failure", "0": "survivor"})
    return _build_dataset(table.values, labels, features=features)


def convert_colon(path: Path) -> Dataset:
    study = _read_r_objects(path)["Colon"]
    labels = _decode_classes(study["Y"], {"1": "normal", "2": "tumor"})
    return _build_dataset(study["X"], labels, features=study["gene.names"])


def convert_dlbcl(path: Path) -> Dataset:
    study = _read_r_objects(path)["shipp"]
    return _build_dataset(study["x"], study["y"])


def convert_duke(path: Path) -> Dataset:
    """The source's classes are +1 and -1. Their names are inferred from the ESR1 columns."""
    with tempfile.TemporaryDirectory(prefix="microsql-", ignore_cleanup_errors=True) as directory:
        if tarfile.is_tarfile(path):
            path = _extract(path, Path(directory) / "duke")
        table = read_dataset(path)
    return _build_dataset(
        table.values, _decode_classes(table.labels, {"1": "ERpos", "-1": "ERneg"})
    )


def convert_golub(path: Path) -> Dataset:
    objects = _read_r_objects(path)
    table = objects["golub"]["x"]
    patients = table["dim_0"].values.astype(int)
    order = np.argsort(patients)
    is_training = np.isin(patients[order], objects["golub_train"]["x"]["dim_0"].values.astype(int))
    return _build_dataset(
        table.values[order],
        objects["golub"]["y"][order],
        features=table["dim_1"].values,
        training=np.flatnonzero(is_training).tolist(),
    )


def convert_lung(path: Path) -> Dataset:
    study = _read_r_objects(path)["gordon"]
    labels = _decode_classes(study["y"], {"adenocarcinoma": "ADCA", "mesothelioma": "MPM"})
    features = study["x"]["dim_1"].values
    return _build_dataset(study["x"], labels, features=features, training=LUNG_TRAINING_ROWS)


def convert_mll(path: Path) -> Dataset:
    """The source has the 15 test samples before the 57 training samples."""
    table = read_dataset(path)
    table = table.take([*range(15, 72), *range(15)])
    labels = _decode_classes(table.labels, {"1": "ALL", "2": "MLL", "3": "AML"})
    return _build_dataset(table.values, labels, features=table.features, training=range(57))


def convert_prostate(path: Path) -> Dataset:
    study = _read_r_objects(path)["singh"]
    return _build_dataset(
        study["x"], _decode_classes(study["y"], {"Normal": "normal", "Tumor": "tumor"})
    )


def convert_srbct(path: Path) -> Dataset:
    study = _read_r_objects(path)["SRBCT"]
    genes = study["gene.names"]
    return _build_dataset(
        study["X"],
        _decode_classes(study["Y"], {"1": "EWS", "2": "BL", "3": "NB", "4": "RMS"}),
        features=genes["Image.Id."],
        training=range(63),
        feature_annotations={"description": as_text(genes["Gene.Description"])},
    )


CONVERTERS: dict[str, Callable[..., Dataset]] = {
    name.removeprefix("convert_"): function
    for name, function in globals().items()
    if name.startswith("convert_")
}


def _read_r_objects(path: Path) -> dict[str, Any]:
    import rdata

    with wrap_reader_errors("R data"):
        return rdata.read_rda(path)


def _extract(archive_path: Path, target: Path) -> Path:
    with tarfile.open(archive_path) as archive:
        for member in archive:
            if Path(member.name).name == target.name and (file := archive.extractfile(member)):
                target.write_bytes(file.read())
                return target
    raise DataError(f"The archive has no member called {target.name}.")


def _decode_classes(codes: Iterable[Any], classes: Mapping[str, str]) -> list[str]:
    return [classes[str(code)] for code in as_text(codes)]


def _build_dataset(
    values: Any,
    labels: Iterable[Any],
    *,
    samples: Iterable[Any] = (),
    features: Iterable[Any] = (),
    training: Collection[int] = (),
    feature_annotations: Columns | None = None,
) -> Dataset:
    classes = as_text(labels)
    metadata: Columns = {"class": classes}
    if training:
        metadata["part"] = ["train" if row in training else "test" for row in range(len(classes))]
    matrix = Matrix(
        "fetched",
        to_dense_array(np.asarray(values)),
        as_text(samples),
        as_text(features),
        Sheet(metadata),
        feature_annotations or {},
    )
    return replace(matrix.to_dataset(), labels=tuple(classes))
