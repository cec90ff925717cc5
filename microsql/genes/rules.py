"""The rules by which two gene ids match, and the spellings that they ignore."""

import re
from enum import IntEnum

import polars as pl


class Rule(IntEnum):
    """A match that needs a rule on each side counts under the later one."""

    EXACT = 0
    R_SYNTAX = 1
    VERSION = 2
    CASE = 3
    PROBE_SUFFIX = 4
    COMPOUND_ID = 5
    ID_COLUMN = 6
    CURRENT_SYMBOL = 7
    ENTREZ_ID = 8
    ENSEMBL_ID = 9
    PREVIOUS_SYMBOL = 10
    ALIAS = 11


NUMBER = r"^[0-9]{1,15}$"
NORMAL_ID = r"^[A-WYZ][A-Z0-9]*$"
ENSEMBL_GENE = r"(?i)^ENS[A-Z]*G\d{6,}"


def normalize_heading(heading: str) -> str:
    """In lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading.lower())


def normalize_ids(ids: pl.Expr, rule: Rule = Rule.CASE) -> pl.Expr:
    """`ids` without the differences that `rule` and the spelling rules before it ignore."""
    if rule >= Rule.CASE:
        ids = ids.str.to_uppercase()
    if rule >= Rule.VERSION:
        # A frame with missing cells writes the Entrez id 7157 as 7157.0.
        ids = ids.str.replace(r"^((?i:ENS[A-Z]*|[NX][MRP]_)\d{6,})\.\d+|^(\d+)\.0$", "$1$2")
    if rule >= Rule.R_SYNTAX:
        # R turns punctuation into dots, and puts an X before a leading digit or dot.
        ids = ids.str.replace_all(r"[\W_]", ".").str.replace(r"^[Xx]([\d.])", "$1")
    return ids
