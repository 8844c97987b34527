"""Checking, splitting and converting data sets."""
