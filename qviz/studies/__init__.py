"""Experiments on the models. A study yields ever fuller results; its plain call returns the last."""
