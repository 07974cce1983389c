"""Sweeps: a grid of fitted models, and the statistics of their errors."""
