"""Acceptance: done means proven. This package decides; the engine applies its decisions."""
