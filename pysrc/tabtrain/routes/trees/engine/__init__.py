"""Runs in a worker."""
