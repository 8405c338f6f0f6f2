"""How much a report holds. It marks each cut, and the journal keeps everything."""

TEXT = 20_000
"""Characters of one output, prompt, reply or tool call."""
EARLIER_OUTPUT = 2_000
"""Characters of the output of a run that decides nothing now."""
DOCUMENT = 200_000
"""Characters of one document, check file or revision."""
DIFF = 2_000_000
"""Characters of one diff of files."""
TRANSCRIPTS = 10_000_000
"""Characters of all transcripts together."""
SCREENSHOTS = 20_000_000
"""Bytes of all screenshots together."""
