"""Findings as text: sentences, the formatting of numbers, and suggested commands."""

from microsql.messages.registry import render_finding, tabulate_findings

__all__ = ["render_finding", "tabulate_findings"]
