from . import figures as figures
from .pruner import QSVRPruner as QSVRPruner
from .published import extrapolation as extrapolation
from .replay import Search as Search
from .workflow import SearchComparison as SearchComparison
from .workflow import compare_searches as compare_searches
from .workflow import replay_search as replay_search
