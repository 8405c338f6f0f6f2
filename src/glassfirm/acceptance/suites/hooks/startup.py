"""Run at the start of every Python process. It waits for a test runner to be imported."""

from __future__ import annotations

import os
import sys

from . import watch

TYPE_CHECKING = False  # importing typing would slow every process down
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_HOOKS = {"_pytest.config": "pytest_hook", "unittest": "unittest_hook", "doctest": "doctest_hook"}


class _Finder:
    """Finds a runner's module as Python would, and has its hook installed once it is loaded."""

    def __init__(self) -> None:
        self._searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _HOOKS or self._searching:
            return None
        from importlib import import_module
        from importlib.util import find_spec

        self._searching = True
        try:
            spec = find_spec(name)
        finally:
            self._searching = False
        loader: Any = spec and spec.loader
        # Other loaders are shared between modules.
        if getattr(loader, "name", None) != name:
            return spec

        def load(module: Any) -> None:
            del loader.exec_module
            vars(loader).pop("get_code", None)
            loader.exec_module(module)
            try:
                import_module(f"{__package__}.{_HOOKS[name]}").install(module)
            except (AttributeError, ImportError):
                return  # a version that we do not know goes unseen

        loader.exec_module = load
        if name == "doctest":  # `python -m` asks for the code, and does not load the module
            code = f"from {__package__}.doctest_hook import main; main()"
            loader.get_code = lambda _: compile(code, "<doctest>", "exec")
        return spec


def start() -> None:
    sys.meta_path.insert(0, _Finder())
    ours = os.path.dirname(os.path.dirname(__file__))
    given = os.environ.get("PYTHONPATH", "").split(":")
    if ours in sys.path and f"{ours}/" in given and len(given) > 1:
        # Without us, `PYTHONPATH=src:$PYTHONPATH` has an empty part, which means this folder.
        sys.path[sys.path.index(ours)] = os.getcwd()
    sys.path[:] = [folder for folder in sys.path if folder != ours]

    folder, path = os.environ.get("GLASSFIRM_SUITES"), os.environ.get("PATH")
    if folder and path and f"{folder}/bin:" not in path:
        os.environ["PATH"] = f"{folder}/bin:{path}"  # for the runners that this process may start
    if folder and os.path.exists(f"{folder}/places"):
        watch.install(folder)

    # Python loads only one sitecustomize, and the project or the system may have its own.
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)
