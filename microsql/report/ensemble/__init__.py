"""The report on an `ensemble` run."""

from microsql.report.ensemble.contents import TITLE, build_sections
from microsql.report.ensemble.protocol import describe_protocol

__all__ = ["TITLE", "build_sections", "describe_protocol"]
