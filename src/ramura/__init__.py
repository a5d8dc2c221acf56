"""Turn a treebank into a tagger and a parser, run them, and see where they fail.

The names in ``__init__.pyi`` are the public interface, and every submodule is private. Each name
is imported on first use, so ``import ramura`` is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
