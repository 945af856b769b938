"""One module per route, each with its declaration as LESSON."""
