"""More cases for networks.py."""

NETWORKS = {}
NOT_IN_TFJS = set()
