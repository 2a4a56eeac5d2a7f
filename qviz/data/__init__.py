"""Data sets, tables and scenes."""
