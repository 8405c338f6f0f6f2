"""HTTP, server-sent events and WebSockets over the engine.

    async with serving(settings, port=8000) as server:
        print(server.url, server.token)

`server` runs the `app`. A request passes `request_guard`, `access` says who is asking and what they
may do, and a function in `routes` asks `Engine`. Any error is answered by `problems`.
"""

import warnings

# FastAPI gives each body an alias, and silences this while it makes the body's validator. Records
# put that off until the first request, when it is no longer listening.
warnings.filterwarnings("ignore", "The 'alias' attribute with value .* has no effect")
