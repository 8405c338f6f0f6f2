"""HTTP, SSE and WebSocket over the engine. It checks who may ask, and has no other rules."""
