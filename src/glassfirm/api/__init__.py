"""HTTP, SSE and WebSocket over the engine. It checks who may ask, and has no other rules."""

import warnings

# FastAPI gives each body an alias, and silences this while it makes the body's validator. Records
# put that off until the first request, when it is no longer listening.
warnings.filterwarnings("ignore", "The 'alias' attribute with value .* has no effect")
