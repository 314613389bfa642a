"""The `entities-v1` observation: units, skills, statuses, goals and places, each described by its numbers."""
