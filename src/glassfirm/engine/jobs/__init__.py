"""One function for each kind of job."""
