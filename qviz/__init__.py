"""Interactive dashboards for quantum kernel methods.

Importing qviz is quick: each name in __init__.pyi loads its module and its libraries on first use.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
