"""The benchmark suite. docs/benchmarks.md gives its commands and its method."""
