"""The parts of `benchmarks.proof`."""
