"""Looks inside a run at one epoch. Each is a pure function of the run, and leaves it as it is."""
