"""The parts of the experiment on a user's own table."""
