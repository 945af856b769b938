"""Pinned third-party files, fetched once into a verified cache. Only a desktop imports this."""
