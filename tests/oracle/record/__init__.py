"""One recorder per file of conformance cases; each needs its framework installed."""
