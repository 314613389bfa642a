"""Views of a team's knowledge, for learners."""
