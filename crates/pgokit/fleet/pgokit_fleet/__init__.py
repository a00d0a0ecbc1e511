"""Merges profiles on a Dask cluster by running pgokit's binaries on parts of a list."""
