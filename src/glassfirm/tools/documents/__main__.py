"""The process behind `render`. It prints the parts, or why there are none, as JSON."""

import json
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.tools.documents import SECONDS
from glassfirm.tools.documents.formats import READERS

MEMORY = 2 * 2**30


def answer(kind: str, source: str, into: str, *arguments: str) -> object:
    try:
        return [astuple(part) for part in READERS[kind](Path(source), Path(into), *arguments)]
    except Invalid as error:
        return str(error)
    except ModuleNotFoundError:
        return "that needs the extra `documents`: pip install '.[documents]' in Glassfirm's folder."
    except MemoryError:
        return f"it takes more than {MEMORY // 2**30} GiB of memory. Split it up."
    except Exception as error:  # The parsers raise errors of many kinds.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        return f"it is damaged, or not what its name says ({cause}). Save it again."


if __name__ == "__main__":
    signal.alarm(SECONDS)  # ends this process, even without its parent
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    json.dump(answer(*sys.argv[1:]), sys.stdout)
