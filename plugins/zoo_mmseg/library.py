"""Imports MMSegmentation, and undoes what importing it does to the process.

It sets an environment variable, adds warning filters, draws from Python's random numbers and warns
of operators that no part here uses. Its config formatter, YAPF, keeps pickles in the user's cache.
"""

import os
import random
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import zoo


@contextmanager
def process_kept() -> Iterator[None]:
    state = random.getstate()
    with (
        tempfile.TemporaryDirectory() as cache,
        patch.dict(os.environ),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            with patch("platformdirs.user_cache_dir", return_value=cache):
                import yapf  # noqa: F401
            yield
        finally:
            random.setstate(state)


with zoo.needs_extra("mmseg"):
    import mmseg  # noqa: F401  (empty; first, so that it is what a missing extra names)

    with process_kept():
        from mmseg.models import backbones, decode_heads, necks
        from mmseg.models.decode_heads.ham_head import NMF2D

__all__ = ["NMF2D", "backbones", "decode_heads", "necks"]
