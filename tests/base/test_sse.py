from glassfirm.base.sse import SseReader


def test_lines_are_the_same_wherever_the_body_is_split():
    body = ': ping\r\nid: 7\r\ndata: {"a": "你\u2028好"}\r\n\r\ndata:[DONE]'.encode()
    for size in range(1, len(body) + 1):
        reader = SseReader()
        pieces = [body[start : start + size] for start in range(0, len(body), size)]
        fields = [field for piece in pieces for field in reader.feed(piece)]
        assert fields == [(b"id", b"7"), (b"data", '{"a": "你\u2028好"}'.encode())]
        assert reader.end() == [(b"data", b"[DONE]")]
