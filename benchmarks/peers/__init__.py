"""Descent Lab beside JAX, PyTorch and scikit-learn, on the same work and the same cores."""
