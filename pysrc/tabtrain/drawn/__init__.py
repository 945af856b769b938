"""Data that is drawn and not tabulated: points on a plane, and handwritten digits."""
