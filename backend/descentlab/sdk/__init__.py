"""The Python interface: jobs on arrays, data frames and files, with no server."""
