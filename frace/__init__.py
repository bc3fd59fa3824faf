"""Hyper-parameter tuning by racing, with every run stored so that any race can be resumed and audited."""

# Names load on first use, because workers and queries must start fast. They are listed in __init__.pyi.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
