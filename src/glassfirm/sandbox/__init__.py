"""Running a command where it can reach only what it is granted."""

from glassfirm.sandbox.choice import Preference, find_sandbox
from glassfirm.sandbox.running import Ran, Sandbox, SandboxAccess

__all__ = ["Preference", "Ran", "Sandbox", "SandboxAccess", "find_sandbox"]
