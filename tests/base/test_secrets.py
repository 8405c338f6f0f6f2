import base64
import json
from urllib.parse import quote

import pytest

from glassfirm.base.output import Capture
from glassfirm.base.secrets import Mask, key_fragments

SECRET = 'pä"ss/word'


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        quote(SECRET, safe=""),
        base64.b64encode(SECRET.encode()).decode().rstrip("="),
    ],
)
def test_a_secret_is_masked_in_each_form_and_each_kind_of_data(form):
    mask = Mask([f"{SECRET}\n"])
    assert mask(f"<{form}>") == "<***>"
    assert mask.in_bytes(f"<{form}>".encode()) == b"<***>"
    assert mask.in_json({"a": [form, 1, None]}) == {"a": ["***", 1, None]}


def test_a_secret_of_several_lines_is_masked_line_by_line():
    assert Mask(["first line\n}\n  second line"])("second line }\r\nfirst line") == "*** }\r\n***"


def test_short_values_are_left_alone():
    assert Mask(["abc", ""])("abc YWJj") == "abc YWJj"
    assert Mask(["none", "longer"], "[hidden]", shortest=6)("none longer") == "none [hidden]"


def test_secrets_that_overlap_leave_no_part():
    assert Mask(["abcd", "cdefgh", "defg"])("<abcdefgh> abcdabcd") == "<***> ******"


def test_a_stream_is_masked_alike_wherever_it_is_split():
    mask = Mask(["s3cr", "s3cret-and-more", "口令口令"])
    data = "a s3cret-and-more 口令口令 s3 s3cr".encode()
    for size in range(1, len(data)):
        capture = Capture(mask)
        for start in range(0, len(data), size):
            capture.add(data[start : start + size])
        assert capture.text() == "a *** *** s3 ***"
    assert mask.split("s3cr, then s3cre") == ("***, then ", "s3cre")


def test_the_ends_of_a_key_are_masked_where_a_server_echoes_them():
    key = "sk-proj-0123456789abcdef"
    mask = Mask([key], "[key]", patterns=key_fragments(key))
    assert mask(f"Not {key}. Nor sk-proj-01****cdef") == "Not [key]. Nor [key]"
