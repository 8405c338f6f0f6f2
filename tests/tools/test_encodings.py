"""Files in other encodings and with other line ends: they are read, and keep what they have."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from glassfirm.base.errors import Invalid
from glassfirm.base.text import file_text
from glassfirm.tools.files import edit_file, read_file, search_files, vet_rewrite, write_file
from glassfirm.tools.tool import Seen

SEEDED = settings(derandomize=True, max_examples=120, deadline=None, database=None)
CODE = "".join(f"def f{n}(x):\n    return x + {n}\n" for n in range(40))
WORDS = {
    "gbk": "计算订单的总价",
    "shift_jis": "表示する合計金額",
    "big5": "這個函數計算訂單的總價",
    "euc_kr": "합계를 계산합니다",
    "cp1251": "Считает сумму заказа",
    "latin-1": "Größe ändern, résumé",
    "utf-8": "总价 😀",
    "utf-8-sig": "总价",
    "utf-16": "总价 😀",
    "utf-32": "总价",
}


def text_in(shown):
    return shown.partition("]\n")[2] if shown.startswith("[This file") else shown


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", WORDS)
def test_a_file_is_read_edited_and_rewritten_in_its_own_encoding(tmp_path, encoding, end):
    text, path = f"{CODE}# {WORDS[encoding]}\nlimit = 1", tmp_path / "a.py"

    def saved(text):
        return text.replace("\n", end).encode(encoding)

    path.write_bytes(saved(text))
    path.chmod(0o750)
    assert text_in(read_file(tmp_path, "a.py")) == text
    diff = edit_file(tmp_path, "a.py", f"{WORDS[encoding]}\nlimit = 1", f"{WORDS[encoding]}\nn = 2")
    assert f" # {WORDS[encoding]}" in diff
    assert path.read_bytes() == saved(text.replace("limit = 1", "n = 2"))
    write_file(tmp_path, "a.py", f"import os\n{text}")
    assert path.read_bytes() == saved(f"import os\n{text}")
    assert path.stat().st_mode & 0o777 == 0o750


def test_search_reads_every_encoding(tmp_path):
    for encoding, words in WORDS.items():
        (tmp_path / encoding).write_bytes(f"{CODE}# {words}\n".encode(encoding))
    found = search_files(tmp_path, "[^\\x00-\\x7f]").split("\n")
    assert found == [f"{encoding}:81: # {WORDS[encoding]}" for encoding in sorted(WORDS)]


def test_a_new_character_is_never_written_in_a_guessed_encoding(tmp_path):
    text, path = f"# {WORDS['gbk']}\nn = 1\n", tmp_path / "a.py"
    path.write_bytes(text.encode("gbk"))
    assert 'give encoding="gb18030"' in read_file(tmp_path, "a.py")
    for encoding, told in [
        (None, 'repeat the call with encoding="gb18030"'),
        ("utf-8", "could mix two encodings"),
        ("latin-1", "which has no"),
        ("rot13", "is no encoding"),
    ]:
        with pytest.raises(Invalid, match=told):
            edit_file(tmp_path, "a.py", "1", "'你好'", encoding)
        with pytest.raises(Invalid, match=told):
            write_file(tmp_path, "a.py", f"{text}# 你好\n", encoding)
    assert path.read_bytes() == text.encode("gbk")
    edit_file(tmp_path, "a.py", "1", "'你好'", "gb18030")
    assert path.read_bytes() == text.replace("1", "'你好'").encode("gbk")


def test_an_ascii_file_that_declares_its_encoding_does_not_get_utf_8(tmp_path):
    (path := tmp_path / "a.py").write_bytes(b"# coding: gbk\nn = 1\n")
    with pytest.raises(Invalid, match="gb18030"):
        edit_file(tmp_path, "a.py", "1", "'你好'")
    edit_file(tmp_path, "a.py", "1", "'你好'", "gbk")
    assert path.read_bytes() == "# coding: gbk\nn = '你好'\n".encode("gbk")


@pytest.mark.parametrize("text", ["x +AGEAYg- y", "a\x1b[0m\x01\x02", "# coding: gbk\n你好", "é"])
def test_utf_8_is_never_taken_for_anything_else(text):
    file = file_text(text.encode())
    assert (file.text, file.encoding, file.guessed) == (text, "utf-8", False)
    assert text.isascii() or file_text(text.encode(), "latin-1").text == text


def test_bytes_that_could_not_be_read_are_not_written_back(tmp_path):
    (path := tmp_path / "a").write_bytes(b"\xef\xbb\xbfone \xff\ntwo\n")
    shown = read_file(tmp_path, "a")
    assert text_in(shown) == "one \ufffd\ntwo\n"
    for content, told in [("one \ufffd\n2\n", "could not be read"), ("one\ntwo\n", "line 1 of a")]:
        with pytest.raises(Invalid, match=told):
            vet_rewrite(tmp_path, "a", content, Seen([shown], paths=["a"]))
    edit_file(tmp_path, "a", "two", "2")
    assert path.read_bytes() == b"\xef\xbb\xbfone \xff\n2\n"


def test_a_character_with_two_codes_keeps_its_own(tmp_path):
    (path := tmp_path / "a").write_bytes(b"\x87\x90 one \x81\xe0\n")  # both are U+2252
    edit_file(tmp_path, "a", "one", "two", "cp932")
    assert path.read_bytes() == b"\x87\x90 two \x81\xe0\n"


def test_lines_that_end_in_a_bare_cr_stay_so(tmp_path):
    (path := tmp_path / "a").write_bytes(b"one\rtwo\r")
    edit_file(tmp_path, "a", "one", "zero\none")
    assert path.read_bytes() == b"zero\rone\rtwo\r"


def test_text_without_a_byte_order_mark_can_be_named(tmp_path):
    (path := tmp_path / "a").write_bytes("one\n".encode("utf-16-le"))
    with pytest.raises(Invalid, match="utf-16-le"):
        read_file(tmp_path, "a")
    edit_file(tmp_path, "a", "one", "two", "utf-16-le")
    assert path.read_bytes() == "two\n".encode("utf-16-le")


PIECES = [
    b"\n",
    b"\r\n",
    b"\r",
    b"code ",
    b"\xef\xbb\xbf",
    *(w.encode(e) for e, w in WORDS.items()),
]
BYTES = st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=8).map(b"".join)


def test_whatever_the_bytes_an_edit_changes_only_what_it_names(tmp_path):
    path, made = tmp_path / "a", []

    @SEEDED
    @given(head=BYTES, tail=BYTES, new=st.text("ab =", max_size=5))
    def edit(head, tail, new):
        assume(b"NAMED" not in head + tail)
        path.write_bytes(head + b" NAMED" + tail)
        try:
            edit_file(tmp_path, "a", "NAMED", new)
        except Invalid:
            new = "NAMED"
        else:
            made.append(new)
        assert path.read_bytes() == head + b" " + new.encode() + tail

    edit()
    assert len(made) > 50


@SEEDED
@given(data=BYTES)
def test_whatever_the_bytes_writing_back_a_read_changes_nothing(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp()
    (folder / "written-back").write_bytes(data)
    try:
        shown = read_file(folder, "written-back")
        vet_rewrite(folder, "written-back", text_in(shown), Seen([shown], paths=["written-back"]))
        write_file(folder, "written-back", text_in(shown))
    except Invalid:
        pass
    assert (folder / "written-back").read_bytes() == data


@SEEDED
@given(
    ends=st.lists(st.sampled_from(["\n", "\r\n"]), min_size=3, max_size=12),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    rewrite=st.booleans(),
    data=st.data(),
)
def test_every_other_line_keeps_its_own_end(tmp_path_factory, ends, encoding, rewrite, data):
    folder = tmp_path_factory.getbasetemp()
    rows = [f"<{number}> {WORDS['gbk']}{end}" for number, end in enumerate(ends)]
    at = data.draw(st.integers(0, len(rows) - 1))
    (folder / "mixed").write_bytes("".join(rows).encode(encoding))
    shown = text_in(read_file(folder, "mixed"))
    changed = shown.replace(f"<{at}>", "<new>")
    if rewrite:
        write_file(folder, "mixed", changed)
    else:
        edit_file(folder, "mixed", shown, changed)
    after = (folder / "mixed").read_bytes().decode(encoding).splitlines(keepends=True)
    assert after.pop(at).rstrip() == f"<new> {WORDS['gbk']}"
    assert after == rows[:at] + rows[at + 1 :]
