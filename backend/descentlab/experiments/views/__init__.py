"""What the pages draw of a run. Each view is a function of the run, and leaves it as it is."""
