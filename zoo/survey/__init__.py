"""Surveys: from photos to cover and colony sizes."""
