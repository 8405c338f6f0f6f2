"""A person who reads the ways on that a command prints, and types them.

The commands run through the command line's own entry point, in this process to save each its
start-up.
"""

import os
import re
import shlex
import sys

import pytest

from glassfirm.cli import main
from tests.cast import (
    CODER,
)
from tests.cli.shell import CHECK

GO = "then continue"
BLANKS = {
    "YOUR ANSWER": "Ten",
    "WHAT TO CHANGE": "Add them",
    "NEW COMMAND": CHECK,
    "MODEL": "other-model",
    "NAME": "another",
    "DIR": "proof",
}


class Scene:
    """One person, with one folder and one goal."""

    def __init__(self, firm, folder, monkeypatch, capsys):
        self.folder, self._monkeypatch, self._capsys = folder, monkeypatch, capsys
        self.company = None
        self.uses(firm)

    def uses(self, firm):
        self.firm = firm
        for name in os.environ.keys() - firm.env.keys():
            self._monkeypatch.delenv(name)
        for name, value in firm.env.items():
            self._monkeypatch.setenv(name, value)

    def start(self, graph=CODER, **fields):
        """The shortest goal there is, unless told otherwise: one check, and one model call."""
        self.company = self.company or self.firm.company(graph, dir=str(self.folder))
        self.goal = self.firm.goal(self.company, **{"quick": True, "checks": [CHECK]} | fields)
        return self.rests()

    def rests(self):
        return self.goal.at_rest()

    def types(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["glassfirm", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        said = self._capsys.readouterr()
        assert not said.err.startswith("Error"), said.err
        return ended.value.code or 0, said.out

    def reads(self, said):
        """The commands under the heading, by their purposes."""
        rows = re.findall(r"^  (.+?)  +glassfirm (.+)$", said.partition("To go on\n")[2], re.M)
        return [(purpose, shlex.split(command)) for purpose, command in rows]

    def follows(self, way):
        """Each step is a printed purpose, or something that the person does by hand."""
        self.said = self.types("goal", "show", self.goal.id)[1]
        for step in way:
            if callable(step):
                step(self)
                continue
            offered = [words for purpose, words in self.reads(self.said) if purpose == step]
            assert offered, f"{step!r} is not offered in:\n{self.said}"
            status, said = self.types(*(BLANKS.get(word, word) for word in offered[0]))
            self.said = said if self.reads(said) else self.said
        return status, said


def recast(**parts):
    """The model does better this time."""
    return lambda scene: scene.firm.play(**parts)
