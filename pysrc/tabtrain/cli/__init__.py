"""The tabtrain command."""
