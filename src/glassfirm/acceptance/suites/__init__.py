"""Each test's result, from a command that runs test suites, without changing the command."""

from glassfirm.acceptance.suites.collector import Collector
from glassfirm.acceptance.suites.reading import Report

__all__ = ["Collector", "Report"]
