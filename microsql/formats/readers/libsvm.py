"""LIBSVM and SVMlight text."""

import io
import re

from microsql.formats.limits import check_shape
from microsql.formats.matrix import Matrix, Sheet
from microsql.formats.readers.frames import as_text, to_dense_array
from microsql.formats.text.files import wrap_reader_errors
from microsql.formats.text.lines import TextFile


def is_libsvm(file: TextFile) -> bool:
    lines = [line for line in file.head if not line.startswith("#")]
    return any(re.match(r"\s*[+-]?[\d.]+\s+(qid:\d+\s+)?\d+:\S+(\s+\d+:|\s*$)", x) for x in lines)


def read_libsvm(file: TextFile) -> Matrix:
    """An index that a line leaves out is zero."""
    from sklearn.datasets import load_svmlight_file

    check_shape(file.max_lines - 1, 1)
    content = io.BytesIO()
    content.writelines(f"{line}\n".encode() for _, line in file.iter_lines())
    content.seek(0)
    with wrap_reader_errors("LIBSVM"):
        sparse, labels = load_svmlight_file(content)
    sheet = Sheet({"class": as_text(labels)}, label="class")
    return Matrix("LIBSVM", to_dense_array(sparse), sheet=sheet)
