"""A module for each command, with run(arguments). Only the one that runs is imported."""
