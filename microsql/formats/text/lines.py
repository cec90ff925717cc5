"""A text file's encoding, delimiter and numbered lines."""

import csv
import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from microsql.errors import DataError
from microsql.formats.limits import MAX_LINE_LENGTH
from microsql.formats.text.files import CHUNK_BYTES, read_first_bytes
from microsql.formats.text.records import Line, parse_records

ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
DELIMITERS = "\t;,| "
OTHER_BYTES = bytes(set(range(256)) - set(DELIMITERS.encode()))
CHUNK_CHARACTERS = 100_000
SAMPLED_BYTES = 1 << 24
HEAD_LINES = 40
HEAD_CHARACTERS = 2_000_000
# qPCR instruments list some fifty settings above their table.
MAX_PREAMBLE_LINES = 100
OTHER_FORMATS = {
    rb"RD[XA]\d\n|X\n\0": "It holds R objects. In R, save the matrix with write.csv.",
    rb"%%MatrixMarket": "A Matrix Market file has no ids. Save it with them as h5ad or a table.",
    rb"(?i)\s*<(!doctype|html)": "It is a web page. The download may have failed.",
    rb"\x1f\x8b": "It was compressed twice. Unpack it once first.",
}


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        for signature, advice in OTHER_FORMATS.items():
            if re.match(signature, read_first_bytes(path)):
                raise DataError(advice)
        with path.open("rb") as file:
            start = file.read(SAMPLED_BYTES)
        # A table is no prose, so none of it is scored as such.
        text = from_bytes(
            start, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS
        ).best()
        if text is None or "\0" in str(text):
            raise DataError("It is neither a known binary format nor UTF or Windows-1252 text.")
        self._encoding = text.encoding
        if not self.head:
            raise DataError("The file is empty.")

    def iter_lines(self) -> Iterator[Line]:
        """The lines that are not blank."""
        return chain.from_iterable(self._iter_chunks())

    def _iter_chunks(self) -> Iterator[Iterator[Line]]:
        number = 0
        with self.path.open(encoding=self._encoding, errors="replace") as file:
            while text := file.read(CHUNK_CHARACTERS) + file.readline(MAX_LINE_LENGTH):
                lines = text.replace("\ufeff", "").split("\n")
                if len(lines[-1]) >= MAX_LINE_LENGTH:
                    raise DataError(
                        f"Line {number + len(lines)} is over the limit of "
                        f"{MAX_LINE_LENGTH:,} characters."
                    )
                yield compress(enumerate(lines, number + 1), map(str.strip, lines))
                number += len(lines) - 1

    @cached_property
    def max_lines(self) -> int:
        """An upper bound, for making room before the values are read."""
        n_lines = 1
        with self.path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                n_lines += count_line_breaks(chunk)
                if b"\r" in chunk:
                    n_lines += chunk.count(b"\r") - chunk.count(b"\r\n")
        return n_lines

    @cached_property
    def head(self) -> list[str]:
        head, size = [], 0
        for _, line in islice(self.iter_lines(), MAX_PREAMBLE_LINES + HEAD_LINES):
            head.append(line)
            size += len(line)
            if size > HEAD_CHARACTERS and len(head) > 4:
                break
        return head

    @cached_property
    def delimiter(self) -> str:
        """Detected on three typical lines, as a title or R's short header misleads the sniffer."""
        body = [line for line in self.head[1:] if not line.startswith("#")] or self.head
        marks = sorted(filter(None, map(_extract_punctuation, body[-HEAD_LINES:])), key=len)
        typical = [marks[len(marks) * quarter // 4] for quarter in (1, 2, 3) if marks]
        if len(set("".join(typical))) == 1:
            typical = typical[:1]  # Rows of a typed sheet may leave out their last cells.
        inner = _find_marks_inside_cells(self.head, typical[0]) if typical else set()
        sniffer = csv.Sniffer()
        sniffer.preferred = list(DELIMITERS)
        try:
            allowed = "".join(set(DELIMITERS) - inner)
            return sniffer.sniff("\n".join(typical), allowed).delimiter
        except csv.Error:
            raise DataError(
                "It is not a table: no tab, comma, semicolon or space divides its lines into "
                "the same number of columns."
            ) from None

    def iter_records(self) -> Iterator[Line]:
        return parse_records(self.iter_lines(), self.delimiter)


def count_line_breaks(content: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


def _extract_punctuation(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "x", line).strip(" ")
    return re.sub("  +", " ", unquoted).encode().translate(None, OTHER_BYTES).decode()


def _find_marks_inside_cells(head: list[str], typical: str) -> set[str]:
    """Marks that the rows have but their header lacks, such as the semicolon in `a,b;c`."""
    present = set(typical) & set(";,|")
    if len(present) < 2:
        return set()
    lines = list(map(_extract_punctuation, head))
    firsts = {mark: next(n for n, line in enumerate(lines) if mark in line) for mark in present}
    return {
        mark
        for mark, n in firsts.items()
        if n and any(lines[n - 1].count(other) == typical.count(other) for other in present)
    }
