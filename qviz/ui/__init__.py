"""The frame of every page, and its widgets. Nothing here knows of SVMs."""
