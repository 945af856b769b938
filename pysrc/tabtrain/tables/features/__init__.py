"""Learning how a table's columns become the numbers that a learner takes."""
