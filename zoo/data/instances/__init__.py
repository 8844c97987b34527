"""Instance annotations: their shapes, and one module for each format."""
