"""A hand-set network, trained on a sample table."""
