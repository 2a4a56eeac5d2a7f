from . import baselines as baselines
