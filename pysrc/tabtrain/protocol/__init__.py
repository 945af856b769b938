"""What the page and the engine say to each other. Nothing here imports numpy."""
