"""The report on a `validate` run, or on a validation by `predict`."""

from microsql.report.validate.contents import TITLE, build_sections
from microsql.report.validate.protocol import describe_protocol

__all__ = ["TITLE", "build_sections", "describe_protocol"]
