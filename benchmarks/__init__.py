"""Accuracy and speed, each beside its peers from the same run. See docs/benchmarks.md."""
