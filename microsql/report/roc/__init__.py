"""The report on a ROC study."""

from microsql.report.roc.contents import TITLE, build_sections
from microsql.report.roc.protocol import describe_protocol

__all__ = ["TITLE", "build_sections", "describe_protocol"]
