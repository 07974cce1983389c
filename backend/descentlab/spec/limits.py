"""The largest job that is accepted. Anything past these is refused before memory is taken."""

MAX_DEPTH = 64
MAX_UNITS = 16_384
MAX_PARAMETERS = 50_000_000
MAX_INPUTS = 20_000
MAX_OUTPUTS = 1_000
MAX_ROWS = 2_000_000
MAX_EPOCHS = 1_000_000
MAX_CHANGES = 10_000
MAX_SEED = 2**53 - 1  # the largest integer that survives JSON in a browser
MAX_MAGNITUDE = 1e30  # squares stay finite in float64, and values in float32
