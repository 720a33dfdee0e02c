"""Reads a user's own table of questions: a workbook, CSV, JSON or JSON Lines."""

from medbench.building.tables.reader import read_table

__all__ = ["read_table"]
