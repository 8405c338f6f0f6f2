"""Ways to talk to a test server beyond those of `Firm`, and what its refusals must look like."""

import base64
import json
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.firm import TOKEN
from tests.model_server import Raw


def refused(response, status, *words):
    """The problem document, which must have this status and say these words."""
    assert response.status_code == status, f"{response.request}: {response.text}"
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status and problem["title"] and problem["detail"]
    assert all(word in problem["detail"] for word in words), problem["detail"]
    return problem


def websocket(firm, path, token=TOKEN, **options):
    """Signs in as a browser has to: with a subprotocol."""
    encoded = base64.urlsafe_b64encode((token or "").encode()).decode().rstrip("=")
    protocols = ["glassfirm", *[f"bearer.{encoded}"] * bool(token)]
    url = f"{firm.url.replace('http', 'ws', 1)}/api{path}"
    options = {"proxy": None, "max_size": None, "open_timeout": 60, "close_timeout": 0} | options
    return connect(url, subprotocols=protocols, **options)


@contextmanager
def over_ws(firm, path, since=0, *, token=TOKEN, headers=None):
    """The events of a goal or a company, subscribed on entry."""

    def events():
        try:
            while True:
                yield json.loads(connection.recv(90))
        except ConnectionClosed as closed:
            assert closed.rcvd.code in (1000, 1008)

    address = f"{path}/ws?sinceSeq={since}"
    with websocket(firm, address, token, additional_headers=headers) as connection:
        yield events()


@contextmanager
def over_sse(firm, path, since=0, *, token=TOKEN, headers=None):
    def events():
        rest = b""
        for chunk in response.iter_bytes():
            *frames, rest = (rest + chunk).split(b"\n\n")
            for frame in (frame for frame in frames if not frame.startswith(b":")):
                id, data = frame.split(b"\n")
                event = json.loads(data.removeprefix(b"data: "))
                assert id == b"id: %d" % event["seq"]
                yield event

    headers = {"Authorization": f"Bearer {token}"} | (headers or {})
    with firm.http.stream("GET", f"{path}/stream?sinceSeq={since}", headers=headers) as response:
        assert response.status_code == 200
        assert response.headers["content-type"].startswith("text/event-stream")
        yield events()


def by_hand(firm, line, *headers, token=TOKEN):
    """A connection that has sent this request's head exactly as written, and has a small buffer."""
    address = urlsplit(firm.url)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(90)
    connection.connect((address.hostname, address.port))
    lines = [f"{line} HTTP/1.1", f"Host: {address.netloc}", f"Authorization: Bearer {token}"]
    connection.sendall("\r\n".join([*lines, *headers, "", ""]).encode())
    return connection


def status_of(connection):
    return int(connection.recv(12, socket.MSG_WAITALL)[-3:])


def stalled(firm, path, kind):
    """A subscriber to `stream` or `ws` that reads its status and nothing more."""
    upgrade = [
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        f"Sec-WebSocket-Key: {base64.b64encode(bytes(16)).decode()}",
    ]
    connection = by_hand(firm, f"GET /api{path}/{kind}", *upgrade * (kind == "ws"))
    assert status_of(connection) == (101 if kind == "ws" else 200)
    return connection


def flood(events, size=8):
    """A model's answer that makes this many `model.streamed` events, and then breaks off."""
    # A change between thinking and text ends a batch.
    kinds = ("reasoning_content", "content")
    deltas = ({kinds[n % 2]: f"{n:<{size}}"} for n in range(events))
    chunks = (json.dumps({"choices": [{"index": 0, "delta": delta}]}) for delta in deltas)
    return Raw("".join(f"data: {chunk}\n\n" for chunk in chunks))
