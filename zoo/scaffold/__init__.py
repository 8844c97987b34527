"""Writes a new plugin package."""
