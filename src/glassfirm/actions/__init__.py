"""What people do to goals and companies."""
