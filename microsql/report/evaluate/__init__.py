"""The report on an `evaluate` run."""

from microsql.report.evaluate.contents import TITLE, build_sections
from microsql.report.evaluate.protocol import describe_protocol

__all__ = ["TITLE", "build_sections", "describe_protocol"]
