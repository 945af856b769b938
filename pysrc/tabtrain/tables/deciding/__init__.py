"""What is done with training runs: comparing them, filling empty cells, finding surprises."""
