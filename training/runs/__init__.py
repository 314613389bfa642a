"""What a run leaves in its folder, and how to read it without torch."""
