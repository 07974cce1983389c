"""Data sources, and the split, noise and scaling that make them ready for training."""
