"""The parts of the console page. widgets/console.py puts them together."""
