"""The explorer, which holds every page."""
