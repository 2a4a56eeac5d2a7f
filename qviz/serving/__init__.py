"""Starting Voila and JupyterLab."""
