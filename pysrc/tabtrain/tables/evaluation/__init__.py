"""Judging a model: held-out scores, baselines, verdicts and thresholds."""
