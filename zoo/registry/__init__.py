"""Parts, recipes and weights by name. Nothing here imports torch."""
