"""Made-up keys. They are put together as the tests run, so that no scanner finds one here."""

import base64
import random
import string

MIXED = string.ascii_letters + string.digits


def noise(seed, size, alphabet=MIXED):
    return "".join(random.Random(seed).choices(alphabet, k=size))


def private_key(seed):
    """A file's text, and the lines of it that are secret."""
    lines = base64.encodebytes(random.Random(seed).randbytes(600)).decode().split()
    label = "RSA PRIVATE " + "KEY-----"
    return "\n".join([f"-----BEGIN {label}", *lines, f"-----END {label}", ""]), lines


def shows(text, secret, size=12):
    """Whether the text has the secret, or a piece of it that is this long."""
    starts = range(max(len(secret) - size, 0) + 1)
    return any(secret[start : start + size] in text for start in starts)


AWS_ID = "AK" + "IA" + noise(1, 16, string.ascii_uppercase + "234567")
AWS_SECRET = noise(2, 19) + "/" + noise(3, 20)
GITHUB = "gh" + "p_" + noise(4, 36)
MODEL = "sk-" + "ant-" + "api03-" + noise(5, 60)
STRIPE = "sk_" + "live_" + noise(6, 24)
NPM = "np" + "m_" + noise(7, 36)
HEX = noise(8, 32, "0123456789abcdef")
PASSWORD = "Wint3r" + "&" + "Moose!"
PEM, PEM_LINES = private_key(9)
