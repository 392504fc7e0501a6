"""One reader for each way that data sets lie on disk."""
