"""The user's own tables: from a file or named columns to rows that a network can learn from."""
