"""A stand-in for your service. It reads its config at the start, and on POST /reload."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

CONFIG = Path(__file__).with_name("config") / "service.json"
POOL_LIMIT = 20


def health() -> tuple[int, str]:
    try:
        size = json.loads(CONFIG.read_text(encoding="utf-8"))["pool_size"]
        if not 1 <= size <= POOL_LIMIT:
            return 503, f"service.json: pool_size is {size}; the database allows 1 to {POOL_LIMIT}"
    except (OSError, ValueError, LookupError, TypeError) as error:
        return 503, f"service.json cannot be used: {error!r}"
    return 200, "ok"


class Service(BaseHTTPRequestHandler):
    state = health()

    def do_GET(self) -> None:
        self.answer(*Service.state)

    def do_POST(self) -> None:
        if self.headers["Authorization"] != f"Bearer {os.environ['RELOAD_TOKEN']}":
            return self.answer(403, "wrong token")
        Service.state = health()
        return self.answer(200, "reloaded")

    def answer(self, status: int, text: str) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Service)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
