"""One table of cases, for asv, for pytest-benchmark and for the comparison with peers."""
