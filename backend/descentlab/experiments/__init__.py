"""Training runs, sweeps and kernel comparisons, as pure functions of a spec."""
