"""Users' tables: one reader for every command."""

from argbest.files.reader import read_table

__all__ = ["read_table"]
