"""Cases, scores and revisions of roles."""
