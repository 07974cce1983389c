"""The tuned loops under the engine: vectors, matrices, their products and elementary functions."""
