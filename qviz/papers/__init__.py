"""`qviz reproduce`: both papers' results beside ours."""
