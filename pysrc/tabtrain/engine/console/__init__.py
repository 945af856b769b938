"""Runs the code typed into the console, in a worker of its own."""
