"""The compiled network. To learn backpropagation, start at `backprop.py`."""
