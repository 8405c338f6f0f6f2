from glassfirm.base.text import storable, text_of


def test_any_text_becomes_storable():
    assert storable("plain 你好 😀") == "plain 你好 😀"
    assert storable("a\0b") == "a\ufffdb"
    assert storable("\ud83d" + "\ude00 \ud83d x \udc80") == "😀 \ufffd x \ufffd"


def test_any_bytes_become_text():
    assert text_of("\ufeff你好\r\n".encode() + b"\xff") == "你好\r\n\ufffd"
