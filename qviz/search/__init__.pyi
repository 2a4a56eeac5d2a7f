from . import figures as figures
from .extrapolation import extrapolation as extrapolation
from .pruner import QSVRPruner as QSVRPruner
from .workflow import compare_searches as compare_searches
from .workflow import replay_search as replay_search
