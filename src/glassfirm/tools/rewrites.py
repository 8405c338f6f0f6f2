"""What keeps a write from losing text by accident.

A model replaces a file by typing it out again, and whatever it does not type is gone. So a rewrite
may drop only lines that the conversation shows. That one rule covers a read that was cut, masked,
decoded with loss, dropped by compaction or overtaken by a command. It needs no record of its own,
so it holds after a restart.
"""

import re
from collections import Counter
from collections.abc import Iterable

from glassfirm.base.errors import Invalid
from glassfirm.base.secrets import MASK, adds_mask
from glassfirm.tools.tool import Seen

SMALL_LINES = 20
SMALL_CHARACTERS = 2_000
"""A file within both limits can be replaced unread."""

Lines = Counter[str]
"""How often a text has each line. Indentation and blank lines do not count."""

_LABEL = re.compile(r"\s*\d+[\t:]|[^\s:]+:\d+:|[+-]")
"""What `read_file`, `cat -n`, a search or a diff puts before a line."""
_TOOL_NOTE = re.compile(
    r"""
      ^\[Lines\ \d+-\d+\ of\ \d+\..*\]$
    | \A\[.+\ is\ empty\.\]$
    | ^\[This\ file\ is\ not\ .*\]$
    | \[\.\.\.\ this\ line\ has\ [\d,]+\ characters\]
    | ^\[\.\.\.\ [\d,]+\ (?:characters|bytes)\ left\ out\ \.\.\.\]$
    """,
    re.VERBOSE | re.MULTILINE,
)
_ASIDE = re.compile(r"(?:^|\s)(?:#|//|/\*|<!--|--|\{/\*)|^[;%'*_(（\[<]|^\"{3}|^\.{3}|^…")
"""A comment, or a remark in brackets."""
_THE_REST = r"rest|remain(?:ing|der)|others?|existing|previous|original|everything\ else|all\ else"
_SOME_CODE = r"(?:\w+\ ){0,4} (?:code|(?:function|method|line|section|test)s|\w*\d) \ (?:are\ )?"
_LEFT_OUT = (
    r"unchanged|unmodified|untouched|omitted|elided|truncated|the\ same|as\ before|as[-\ ]is|here"
)
_STANDS_FOR_THE_REST = re.compile(
    rf"""
      \b(?:{_THE_REST})\b .{{0,60}} \b(?:{_LEFT_OUT})\W*$
    | \b(?:{_THE_REST})\b .{{0,60}} \b(?:unchanged|omitted)\b
    | ^\W* (?:the\ )? rest\ of\ (?:the\ )? (?:code|file|class|module|functions?|document) \W*$
    | (?:\.{{3}}|…) .{{0,40}} \b(?:{_THE_REST}|unchanged|omitted|same|more)\b
    | ^\W* (?:{_THE_REST})\b .{{0,40}} (?:\.{{3}}|…)
    | \b(?:for\ brevity|keep\ (?:the\ )?(?:rest|existing\ code))\b
    | ^\W* (?:{_SOME_CODE})? (?:unchanged|omitted|same\ as\ before|no\ changes?(?:\ below)?) \W*$
    | (?:其余|其他|其它|剩余|以下|原有|后续|其餘) .{{0,20}} (?:不变|不變|省略|同上|原样|略\W*$)
    | 此处省略
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BARE = re.compile(
    r"(?i)(?:the )?rest (?:of \w+ (?:\w+ )?)?(?:is )?unchanged\W*|其余\w{0,4}不变\W*"
)
_ONLY_DOTS = re.compile(r"(?:#|//|/\*|<!--)\s*(?:\.{3}|…)\s*(?:\*/|-->)?")


def require_real_text(path: str, old: str, new: str) -> None:
    """Refuse new text that holds a stand-in for the old: a mask, a tool's note or "the rest"."""
    if adds_mask(old, new):
        raise Invalid(
            f"Nothing was written: {MASK} stands for a secret that you were not shown, and would "
            f"replace it in {path}. Use edit_file on the text before or after it."
        )
    if old and new.count("\ufffd") > old.count("\ufffd"):
        raise Invalid(
            "Nothing was written: U+FFFD (\ufffd) stands for bytes that could not be read. Use "
            f"edit_file on the text beside them, or read {path} again with its real `encoding`."
        )
    for note in _TOOL_NOTE.findall(new):
        if note not in old:
            raise Invalid(
                f"Nothing was written: {note} is a tool's note, and no part of a file. "
                "Change a file with edit_file, and copy one with a command."
            )
    require_written_out(path, old, new)


def require_written_out(path: str, old: str, new: str) -> None:
    """Refuse new text in which a remark such as `# rest unchanged` takes the place of lines."""
    before, after = _lines(old), _lines(new)
    dropped = (before - after).total()
    if dropped == 0 or (dropped == 1 and after.total() > before.total()):
        return  # a comment was added, and nothing has gone for it
    for line in after - before:
        if _stands_for_the_rest(line):
            raise Invalid(
                f"Nothing was written: the line {line!r} seems to stand for text that you left "
                f"out, which would be deleted from {path}. Write everything out, or edit just the "
                "lines that change. If you do mean to delete, leave that line out."
            )


def _stands_for_the_rest(line: str) -> bool:
    if len(line) > 200:
        return False
    if _ONLY_DOTS.fullmatch(line) or _BARE.fullmatch(line):
        return True
    aside = _ASIDE.search(line)
    return bool(aside and _STANDS_FOR_THE_REST.search(line[aside.start() :]))


def require_seen(path: str, old: str, new: str, seen: Seen, *, opened: bool, discard: bool) -> None:
    """Refuse a rewrite that drops text by accident.

    `opened` is whether the agent has read or written this file. `discard` is its word that the old
    text is to go, which is not taken where the new text is mostly a copy of a part of it.
    """
    before, after = _lines(old), _lines(new)
    if not discard and _is_numbered(new) and not _is_numbered(old):
        unnumbered = _lines(re.sub(r"(?m)^\d+\t", "", new))
        if 2 * _size(unnumbered & before) > _size(unnumbered):
            raise Invalid("Nothing was written: these lines have read_file's numbers. Drop them.")
    dropped, kept = before - after, before & after
    if not dropped:
        return
    small = before.total() <= SMALL_LINES and len(old) <= SMALL_CHARACTERS
    shown = _shown(seen.present)
    unseen = {line for line in dropped if shown[line] < before[line]}
    if unseen:
        shown += _shown(seen.compacted)
    if small:  # it is not worth a call to read it again after compaction
        unseen = {line for line in unseen if shown[line] < before[line]}
    from_a_view = opened or (not small and 2 * _size(kept & shown) > _size(kept))
    is_a_copy = 2 * _size(kept) > _size(after)
    drops_most = 2 * _size(dropped) > _size(before)

    if unseen and from_a_view and is_a_copy:
        raise Invalid(_unseen_lines(path, old, unseen))
    if discard:
        return
    or_discard = "If all of its old text is to go, repeat this call with discard=true."
    if unseen and (from_a_view or (drops_most and not small)):
        raise Invalid(f"{_unseen_lines(path, old, unseen)} {or_discard}")
    if drops_most and not small and 2 * _size(after) < _size(before):
        raise Invalid(
            f"Nothing was written: write_file replaces the whole of {path}, so this would delete "
            f"{dropped.total()} of its {before.total()} lines. To change or add a part, use "
            "edit_file. If those lines are to go, repeat this call with discard=true."
        )


def _unseen_lines(path: str, old: str, unseen: set[str]) -> str:
    numbers = [number for number, line in enumerate(old.split("\n"), 1) if line.strip() in unseen]
    first, last = numbers[0], numbers[-1]
    where = f"line {first}" if first == last else f"{len(numbers)} lines, from {first} to {last},"
    return (
        f"Nothing was written: this would delete {where} of {path}, which you have not seen as "
        "the file is now. Use edit_file, which changes only what you name. Or read the file from "
        f"start={first} and then write it, unless it has a masked value or a line that is cut."
    )


def _lines(text: str) -> Lines:
    return Counter(filter(None, map(str.strip, text.split("\n"))))


def _shown(texts: Iterable[str]) -> Lines:
    shown: Lines = Counter()
    for text in texts:
        for line in text.split("\n"):
            shown[line.strip()] += 1
            if label := _LABEL.match(line):
                shown[line[label.end() :].strip()] += 1
    return shown


def _size(lines: Lines) -> int:
    return sum(len(line) * count for line, count in lines.items())


def _is_numbered(text: str) -> bool:
    return all(re.match(r"\d+\t", line) for line in text.rstrip("\n").split("\n"))
