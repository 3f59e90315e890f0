"""The released path of `call`."""

from tools.calls.call import call

__all__ = ["call"]
