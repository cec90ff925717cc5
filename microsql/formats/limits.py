"""How large an input may be, and whether it is as large as it declares."""

from microsql.errors import DataError

MAX_CELL_COUNT = 250_000_000
MAX_ID_COUNT = 2_000_000
MAX_LONG_ROW_COUNT = 20_000_000
MAX_BYTES = 5_000_000_000
MAX_LONG_WIDTH = 60
MAX_LINE_LENGTH = 50_000_000
# Even sparse counts shrink less than this, so only small files may expand further.
MAX_EXPANSION = 200
SMALL_FILE_BYTES = 100_000_000


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELL_COUNT or max(n_rows, n_columns) > MAX_ID_COUNT:
        raise DataError(
            f"A table of {n_rows:,} x {n_columns:,} is over the limit of {MAX_CELL_COUNT:,} cells "
            f"and {MAX_ID_COUNT:,} rows or columns."
        )


def check_table(n_rows: int, n_columns: int, can_be_long: bool = True) -> None:
    """A narrow table may have a line for each cell of its matrix, which is checked later."""
    if not can_be_long or n_columns > MAX_LONG_WIDTH or n_rows * n_columns > MAX_CELL_COUNT:
        check_shape(n_rows, n_columns)
    if n_rows > MAX_LONG_ROW_COUNT + 2:  # A count of lines includes the header and the end.
        raise DataError(f"A table of {n_rows:,} lines is over the limit of {MAX_LONG_ROW_COUNT:,}.")


def require_declared(what: str, declared: int, found: int) -> None:
    if declared != found:
        raise DataError(f"It declares {declared:,} {what}, but holds {found:,}.")


def check_bytes(unpacked: int, on_disk: int) -> None:
    if unpacked > MAX_BYTES:
        raise DataError(f"It holds more than the limit of {MAX_BYTES:,} bytes.")
    if unpacked > max(SMALL_FILE_BYTES, MAX_EXPANSION * on_disk):
        raise DataError(
            f"It expands to more than the limit of {MAX_EXPANSION} times its size. "
            "If it really is an expression table, unpack it first."
        )
