"""One folder per address. A folder with a route.py is a route; nothing else lists them."""
