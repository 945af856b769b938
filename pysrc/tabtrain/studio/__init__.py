"""What the routes that take a user's own data share."""
