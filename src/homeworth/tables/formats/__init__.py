"""Bytes to cells, and back: text, workbooks, Parquet and JSON."""
