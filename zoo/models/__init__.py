"""Models: composed from parts, saved to folders and loaded back."""
