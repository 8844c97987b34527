"""The files that a survey writes. Each is made from the store alone."""
