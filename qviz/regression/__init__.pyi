from . import figures as figures
from .chains import inspect_chains as inspect_chains
from .chains import sweep_chains as sweep_chains
from .comparison import compare as compare
from .comparison import reproduce as reproduce
from .sweeps import sweep as sweep
