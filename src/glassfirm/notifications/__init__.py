"""Telling people of goals."""
