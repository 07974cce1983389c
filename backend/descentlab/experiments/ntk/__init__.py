"""Networks of several widths, each beside its linearisation and the infinite-width limit."""
