"""`call.py URL` asks the service how it is, and `call.py URL reload` has it read its config."""

import os
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

service = HTTPConnection(urlsplit(sys.argv[1]).netloc, timeout=10)
if sys.argv[2:] == ["reload"]:
    token = os.environ["RELOAD_TOKEN"]
    service.request("POST", "/reload", headers={"Authorization": f"Bearer {token}"})
else:
    service.request("GET", "/health")
answer = service.getresponse()
print(answer.status, answer.read().decode())
sys.exit(answer.status != 200)
