"""The page, run by PyScript: routes, controls and charts. Nothing here imports numpy."""
