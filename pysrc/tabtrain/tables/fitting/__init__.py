"""Learning a predictor from training rows. Nothing here ever sees a test row."""
