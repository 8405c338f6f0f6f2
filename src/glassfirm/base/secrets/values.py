"""Telling a key or a password from a word, a name or a placeholder."""

import re

_LETTERS_AND_DIGITS = re.compile(rb"[A-Za-z0-9]+")
_WORD = re.compile(rb"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(rb"(?i)^[^aeiouy]+$|[^aeiouy]{5}")
_PLACEHOLDER = re.compile(
    rb"[Yy]our|YOUR|[Ee]xample|EXAMPLE|(?i:placeholder|redacted|change.?(?:me|this|it)|replace.?me)"
    rb"|x{6}|X{6}|0{16}|\*{3}|\.{3}|\$\{|\{\{"
)
_NO_PASSWORD = re.compile(
    rb"""(?x)
    \{\w*\} | \$\( | %\(\w+\) | %[sd]\b | ^[$%@][\w.:]+%?$ | ^<.*>$   # stands for a value
    | ^\$\w+\$ | ^(?:sha|md|pbkdf)\d                                  # a hash
    | ^[\^~<>=v]*\d+\.\d | ^(?:npm|workspace|file|env|arn):           # a version or a reference
    | ^[.~]*/ | :// | \.(?:json|ya?ml|txt|pem|key|[jt]s|py|html)$     # a path or an address
    | ^\^ | \[\w-\w | \(\?                                            # a regular expression
    | ^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$                                 # a constant's name
    """
)
_FILLER = re.compile(
    rb"(?i)pass(?:w[o0]r?d|wd|phrase)?|secret|token|test(?:ing)?|dummy|fake|mock|sample|demo|key|api|admin"
    rb"|user|root|guest|postgres|mysql|default|local|dev|new|old|wrong|valid|my|foo|bar|abc"
    rb"|0?123(?:4(?:5(?:6(?:7(?:89?)?)?)?)?)?|[\W_]"
)
_SEQUENCE = re.compile(rb"(?i)12345|abcde|a1b2c3|abc123|deadbeef|test|fake|dummy")


def scrambled(text: bytes) -> int:
    """How many of its letters and digits are part of no word."""
    words = sum(len(word) for word in _WORD.findall(text) if not _UNSPEAKABLE.search(word))
    return sum(map(len, _LETTERS_AND_DIGITS.findall(text))) - words


def is_random(value: bytes) -> bool:
    """Whether a program seems to have made it."""
    runs = [len(run) for run in _LETTERS_AND_DIGITS.findall(value)]
    if len(value) < 16 or max(runs, default=0) < 10:
        return False
    return scrambled(value) >= max(8, sum(runs) / 3)


def is_placeholder(value: bytes) -> bool:
    return bool(_PLACEHOLDER.search(value))


def could_be_password(value: bytes) -> bool:
    """Whether it is more than `password123`, and no variable, version, path or pattern."""
    return len(value) >= 6 and not _NO_PASSWORD.search(value) and len(_FILLER.sub(b"", value)) >= 4


def is_unlike_a_word(value: bytes) -> bool:
    """Whether ordinary code and prose are unlikely to have it by chance."""
    if re.search(rb"[A-Za-z]", value) and re.search(rb"[0-9!@#$%^&*+~]", value):
        return True
    return len(value) >= 16 and not re.search(rb"(?i)[._:/]|pass|pwd|secret|token|key", value)


def looks_made_up(value: bytes) -> bool:
    """Whether someone seems to have typed it for a test."""
    return not is_random(value) or bool(_SEQUENCE.search(value))
