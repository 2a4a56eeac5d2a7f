from . import figures as figures
from .accuracy import compare_maps as compare_maps
from .accuracy import size_curve as size_curve
from .classification import classify as classify
from .pixels import Pixels as Pixels
