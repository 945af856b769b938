"""Statistics on plain arrays, shared by tables, forecasts and pictures."""
