"""Target leakage: columns that give the answer away."""
