"""How much a report holds. It marks each cut, and the journal keeps everything."""

TEXT = 20_000
"""Characters of one output, prompt, reply or tool call."""
EARLIER_OUTPUT = 2_000
"""Characters of the output of a run that decides nothing now."""
DOCUMENT = 200_000
"""Characters of one document, check file, revision or list of tests."""
FAILURES = 100
"""Failing tests that one run lists with their messages."""
FILES = 2_000
"""Added, changed and deleted files that are listed with their sizes."""
DIFF = 2_000_000
"""Characters of one diff of files."""
TRANSCRIPTS = 10_000_000
"""Characters of all transcripts together."""
SCREENSHOTS = 20_000_000
"""Bytes of all screenshots together."""
