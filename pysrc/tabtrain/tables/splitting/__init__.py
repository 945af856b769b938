"""Finding the split that a table calls for: identical rows, repeated entities, drift in time."""
