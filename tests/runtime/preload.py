"""What every server would do for itself as it starts, done once before they are forked."""

import gc

import pytest  # noqa: F401 (multiprocessing runs the parent's main module again)
import sqlalchemy.dialects.sqlite  # noqa: F401

import glassfirm.api.server
import glassfirm.cli.commands.serve
import glassfirm.client.link  # noqa: F401
import tests.runtime.killable  # noqa: F401
from glassfirm.api.app import create_app, openapi
from glassfirm.base.frozen import Record


def _build(kind):
    for each in kind.__subclasses__():
        each.model_rebuild(raise_errors=False)
        _build(each)


_build(Record)
openapi(create_app(None, ""))
gc.freeze()
