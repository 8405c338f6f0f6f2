"""Running a command where it can reach only what it is granted."""

from glassfirm.sandbox.choice import Preference, find_sandbox
from glassfirm.sandbox.running import Grant, Ran, Sandbox

__all__ = ["Grant", "Preference", "Ran", "Sandbox", "find_sandbox"]
