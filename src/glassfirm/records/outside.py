"""What outside agents do."""
