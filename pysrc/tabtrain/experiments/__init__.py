"""Experiments that several routes share, each laid out as a route's is."""
