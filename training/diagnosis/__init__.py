"""What information is worth in a scenario."""
