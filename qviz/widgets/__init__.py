"""The parts that pages are made of. Nothing here knows about SVMs."""
