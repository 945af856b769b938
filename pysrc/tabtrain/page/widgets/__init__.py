"""Interactions that a plain control cannot offer."""
