"""Commands in, events out. It runs in a worker, and natively in the tests."""
