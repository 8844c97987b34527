"""Running a model over photos, and writing what it finds."""
