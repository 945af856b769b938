"""The default model: its three members, their weights, and the scales that they learn on."""
