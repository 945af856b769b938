"""Tables: reading, preprocessing, training, evaluation, model files and exports."""
