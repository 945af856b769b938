"""Judging a model: splits, scores, leaks and verdicts."""
