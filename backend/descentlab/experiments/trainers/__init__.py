"""What does the training: the compiled engine, or PyTorch."""
