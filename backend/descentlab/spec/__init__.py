"""Every setting's name, default, range and help, stated once."""
