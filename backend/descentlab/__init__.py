"""A laboratory for how neural networks learn and generalise."""
