"""Events are deflated on SQLite. PostgreSQL gets them as text, and compresses the long ones itself.

Most events are too short to repeat anything, so each starts from the words that all have in common.
"""

import zlib
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from glassfirm.journal.damage import damaged

_COMMON = (
    b'"type":"attempt.started","type":"attempt.finished","status":"success","summary":"'
    b'"type":"check.ran","type":"item.checked","command":"","commit":"","exitCode":0,"passed":true'
    b'"type":"goal.status","type":"task.status","type":"node.status","level":"info",'
    b'"source":"engine","taskId":null,"node":null,"attemptId":null,"source":"user:admin",'
    b'"status":"completed","status":"running","reason":null}}'
    b'"data":{"type":"tool.started","callId":"call_","name":"run_command"}}"name":"write_file"'
    b'"data":{"type":"tool.finished","callId":"call_","name":"read_file","text":"'
    b'","error":false,"seconds":0.0,"output":null,"diff":null,"picture":null}}'
    b'"data":{"type":"model.replied","model":"","parts":[{"kind":"thinking","text":"'
    b'{"kind":"text","text":"","provider":null},{"kind":"tool_call","id":"call_","name":"'
    b'","arguments":"{\\"path\\": \\"","provider":null}],"usage":{"inputTokens":,"outputTokens":'
    b',"cachedTokens":0,"modelCalls":1,"knownCostUsd":0.0,"costUsd":null,"estimated":false},'
    b'"seconds":0.0,"cut":false}}"type":"model.replied","level":"info","source":"org-'
    b'{"seq":1,"at":"2027-01-01T00:00:00.000000Z","type":"model.streamed","level":"debug",'
    b'"source":"org-coder","taskId":"g-t1","node":"org-coder","attemptId":"t1.org-coder.build.1.'
    b'org-coder.1","data":{"type":"model.streamed","kind":"text","text":"'
)
"""Part of the stored format: with one byte of it changed, no older event can be read."""


def pack(text: str) -> bytes:
    packer = zlib.compressobj(3, wbits=-zlib.MAX_WBITS, memLevel=5, zdict=_COMMON)
    return packer.compress(text.encode()) + packer.flush()


def unpack(data: bytes) -> str:
    unpacker = zlib.decompressobj(-zlib.MAX_WBITS, zdict=_COMMON)
    with suppress(zlib.error, UnicodeError):
        text = unpacker.decompress(data).decode()
        if unpacker.eof:
            return text
    raise damaged("The database is damaged (a stored event cannot be read).")


class Packed(sa.TypeDecorator[str]):
    """A column that is text to whoever reads or writes it. SQL cannot search it."""

    impl, cache_ok = sa.Text, True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | bytes | None:
        return pack(value) if value and dialect.name == "sqlite" else value

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> str | None:
        return unpack(value) if isinstance(value, bytes) else value
