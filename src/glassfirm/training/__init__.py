"""Benchmarking and training roles."""
