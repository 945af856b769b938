"""Runs on the page's thread, without numpy."""
