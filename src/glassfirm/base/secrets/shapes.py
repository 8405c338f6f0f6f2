"""Finding secrets by their own shape, or by the name that they are given."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from glassfirm.base.secrets import values
from glassfirm.base.secrets.patterns import compiled

LONGEST = 16_384
"""The most bytes from where a secret can be told to its end. A private key is the longest."""

_ISSUED = {
    r"AKIA|ASIA": r"[A-Z0-9]{16}\b",  # AWS
    r"LTAI|AKID": r"[A-Za-z0-9]{16,}",  # Alibaba Cloud, Tencent Cloud
    r"gh[pousr]_|github_pat_": r"\w{20,}",
    r"glpat-|gldt-|glrt-|glsa_": r"[\w-]{20,}",  # GitLab, Grafana
    r"sk-|gsk_|xai-|pplx-|nvapi-|tvly-|r8_": r"[\w-]{20,}",  # providers of models
    r"[sr]k_(?:live|test)_|whsec_": r"\w{16,}",  # Stripe
    r"xox[abeprs]-|xapp-": r"[\w-]{16,}",  # Slack
    r"AIza|GOCSPX-|ya29\.": r"[\w-]{24,}",  # Google
    r"npm_|hf_|do[opr]_v1_|shp(?:at|ss|ca)_|lin_api_|sbp_": r"[A-Za-z0-9]{30,}",
    r"pypi-AgE|dckr_pat_|hvs\.|ATATT|AGE-SECRET-KEY-|gf_": r"[\w-]{24,}",
    r"SG\.": r"[\w-]{16,}\.[\w-]{16,}",  # SendGrid
}
"""Keys that a service hands out: how they begin, and how they go on."""
_WEBHOOK = r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/"
_AFTER_A_GAP = r"(?:\b|\\[nrt])"

_NAME = (
    r"(?i:passw(?:or)?d|passphrase|[_.-](?:pass|pwd|auth)|;pwd|secret|token"
    r"|(?:api|access|secret|private|signing|encryption|master|account|client|app|auth)[_.-]?key"
    r"(?:[_-]?(?:base|data))?)|_KEY"
)
_IS = r"""(?:\\?["']\]?)?(?:[ \t]*(?:: ?&?\w+ )?(?:=>|:=|={1,3}|:)[ \t]*|>|["'], ?)"""
_QUOTED = r"""[bru]?\\?["'`]([!#-&(-\[\]-_a-~]{6,})\\?["'`]"""
_BARE = r"([\w!#$%*+./:=?@^~-]{4,})"
_IN_ADDRESS = r"""://([^\s:/@"'<>]*):([^\s/@"'<>\x80-\xff]{6,})@"""

_FOR_A_SERVICE = re.compile(rb"(?i:(?:api|auth|bot|secret|private)[_.-]?token)\Z|_TOKEN\Z")
_REST_OF_A_VARIABLE = re.compile(rb"[!#-&(-:=?-\[\]-_a-~]+")
_DOTTED_NAME = re.compile(rb"[*!]*[A-Za-z_]\w*(?:(?:[?!]?\.|::)[A-Za-z_]\w*)+[!?:]?")
_NAME_IN_CODE = re.compile(rb"[*!]*[A-Za-z_][\w?!:=*+/]*")
_KEY_LINE = re.compile(rb"(?s).{0,200}?(?:\\[nr])?(?<!\\)([A-Za-z0-9+/=]{16,})")

_LONGER_THAN_NAMES = 20
"""A shorter name, such as `Ed25519PrivateKey`, can pass for random."""

_compiled = cache(compiled)


class Found(NamedTuple):
    start: int
    end: int
    session: bool = False
    """It is of a kind that a program under test hands out too, such as a login's token."""


def find(data: bytes, *, settings: bool = False) -> Iterator[Found]:
    """In no order. With `settings`, the text is a file in which values need no quotes."""
    yield from _issued(data)
    yield from _private_keys(data)
    yield from _in_addresses(data)
    yield from _assigned(data, settings)


def sessions(data: bytes) -> Iterator[Found]:
    """The signatures of JSON web tokens, and the values of `Authorization` headers."""
    pattern = r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.([\w-]{16,})|\b(?:Bearer|Basic) ([\w.+/=-]{16,})"
    for match in _compiled(pattern).finditer(data):
        value = match[match.lastindex]
        if values.is_random(value) and not values.is_placeholder(value):
            yield Found(match.start(match.lastindex), match.end(), session=True)


def undecided(data: bytes) -> int:
    """From where on the data may be the beginning of a secret; its length if it ends in none."""
    beginnings = (
        rf"\b(?:{'|'.join(_ISSUED)})[\w.-]*",
        rf"{_WEBHOOK}[\w/-]*",
        rf"""(?:{_NAME}){_IS}["'`]?[^\s"'`]+""",
        r"://[^\s:/@]*:\d*[^\s/@\d][^\s/@]*",
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----[\w+/=\s\\]*",
    )
    pattern = _compiled(rf"(?:{'|'.join(beginnings)})\z")
    match = pattern.search(data, max(len(data) - LONGEST, 0))
    return match.start() if match else len(data)


def _issued(data: bytes) -> Iterator[Found]:
    keys = "|".join(f"(?:{beginning}){rest}" for beginning, rest in _ISSUED.items())
    for match in _compiled(rf"{_AFTER_A_GAP}({keys})|{_WEBHOOK}([\w/-]{{20,}})").finditer(data):
        value = match[match.lastindex][:LONGEST]
        is_words = values.scrambled(value) < 8 and not re.search(rb"[A-Z0-9]{16}", value)
        if not (is_words or values.is_placeholder(value)):
            yield Found(match.start(match.lastindex), match.end())


def _private_keys(data: bytes) -> Iterator[Found]:
    """Each line by itself, so that a file keeps its line numbers."""
    header = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+"
    at = 0
    while match := _compiled(header).search(data, at):
        at = match.end()
        while line := _KEY_LINE.match(data, at, match.end() + LONGEST):
            if b"-----END" in line[0] or not _is_base64(line[1]):
                break
            at = line.end()
            yield Found(line.start(1), at)


def _is_base64(line: bytes) -> bool:
    """As against a long name in code that merely mentions a key's first line."""
    return len(line) >= 60 or values.scrambled(line) >= 6


def _in_addresses(data: bytes) -> Iterator[Found]:
    for match in _compiled(_IN_ADDRESS).finditer(data):
        user, password = match[1], match[2][:LONGEST]
        is_real = values.could_be_password(password) and not values.is_placeholder(password)
        if is_real and password != user:
            yield Found(match.start(2), match.end(2))


def _assigned(data: bytes, settings: bool) -> Iterator[Found]:
    for match in _compiled(f"({_NAME})({_IS})(?:{_QUOTED}|{_BARE})").finditer(data):
        word, sign, start, end = match[1], match[2], match.start(match.lastindex), match.end()
        name = data[max(match.start() - 20, 0) : match.end(1)]
        is_bare = match.lastindex == 4
        is_variable = is_bare and sign == b"=" and word.isupper()
        if is_variable and (rest := _REST_OF_A_VARIABLE.match(data, start, start + 500)):
            end = max(end, rest.end())
        elif not is_bare:
            end = match.end(3)
        value = data[start:end]
        if len(value) > LONGEST or values.is_placeholder(value):
            continue
        if b"," in sign and (is_bare or not word.isupper()):
            continue  # a list of names, as against `getenv("DB_PASSWORD", "its default")`
        if sign == b">" and not data.startswith(b"</", end):
            continue  # `<password>` as a placeholder, and not as a tag
        if is_bare and _is_code(value, data[end : end + 1], is_literal=settings or is_variable):
            continue
        is_token = word.lower() == b"token"
        is_session = is_token and not _FOR_A_SERVICE.search(name)
        if _is_secret(value, must_be_random=is_session or word == b"_KEY") and not re.search(
            rb"(?i)pub(?:lic|lishable)?_key\Z", name
        ):
            yield Found(start, end, is_session)


def _is_code(value: bytes, following: bytes, *, is_literal: bool) -> bool:
    """Whether a value without quotes is an expression."""
    if following in (b"(", b"[", b"{") or re.match(rb"[\w.]+[(\[]|.*[,)]\Z", value):
        return True
    if len(value) >= _LONGER_THAN_NAMES and values.is_random(value):
        return False
    return bool(_DOTTED_NAME.fullmatch(value) or (_NAME_IN_CODE.match(value) and not is_literal))


def _is_secret(value: bytes, *, must_be_random: bool) -> bool:
    if values.is_random(value) and not (must_be_random and len(value) < _LONGER_THAN_NAMES):
        return not re.match(rb"sha\d+[-:]|\$\w+\$|\w+://|[.~]*/[a-z]+/", value)
    return not must_be_random and values.could_be_password(value) and values.is_unlike_a_word(value)
