"""The SQLite store. `database` owns the connections; the other modules hold the queries."""
