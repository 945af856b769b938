"""Interactions that a plain control cannot offer, each module with its class as WIDGET."""
