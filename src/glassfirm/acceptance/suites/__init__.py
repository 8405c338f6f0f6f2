"""Each test's result, from a command that runs test suites, without changing the command."""

from glassfirm.acceptance.suites.collector import Collector
from glassfirm.acceptance.suites.reading import SuiteReport

__all__ = ["Collector", "SuiteReport"]
