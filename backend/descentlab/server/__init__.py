"""The REST API, the stream and the pages."""
