"""Keeping the values of a sealed case out of what a builder is told."""

import re
from collections.abc import Iterable, Sequence

from glassfirm.acceptance.grounds import values_in
from glassfirm.records.items import SealedFailure

_WORD = re.compile(r"[\w.]*\w")


def given_away(words: str, failures: Sequence[SealedFailure], known: Iterable[str]) -> list[str]:
    """The values of these cases that are in `words`, and in no text that a builder has anyway.

    What a case printed counts too, since the code under test decides that. A lone letter or digit
    does not: those are in any sentence.
    """
    secret: list[str] = []
    for failure in failures:
        check = failure.check
        for text in (check.command, failure.output, *(file.content for file in check.files)):
            secret += values_in(text)
            secret += (word for word in _WORD.findall(text) if re.search(r"\d", word))
    open_text = "\n".join(known)
    values = (value for value in dict.fromkeys(secret) if len(value.strip()) > 1)
    return [value for value in values if _holds(words, value) and not _holds(open_text, value)]


def _holds(text: str, value: str) -> bool:
    whole = rf"(?<![A-Za-z0-9_]){re.escape(value)}(?![A-Za-z0-9_])"
    return value in text and re.search(whole, text) is not None
