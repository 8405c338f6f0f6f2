"""Frozen types: the events that the journal stores, and the views that the API shows.

Each feature has one module here, and `events.py` joins their events into one closed union.
Stored events are read for ever: rename nothing, and give each new field a default.
"""
