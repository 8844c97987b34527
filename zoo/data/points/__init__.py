"""Point counts: labelled points on photos, from CoralNet and CPCe."""
