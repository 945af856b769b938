"""Builds the static site: pinned downloads, bundles, figures, pages and a local server."""
