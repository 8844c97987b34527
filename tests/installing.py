"""Installs plugins for one test, and leaves the environment as it was."""

import importlib
import os
import site
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import patch

from zoo.registry.plugins import installed

PIP = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--no-deps"]


def pip_install(target, *arguments):
    command = [*PIP, "--no-compile", "--target", target, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def forget_plugins():
    importlib.invalidate_caches()
    installed.cache_clear()


@contextmanager
def visible(target):
    """What is installed in `target` is found, here and in subprocesses."""
    with patch.object(sys, "path", [*sys.path]), patch.dict(os.environ):
        known = set(sys.path)
        site.addsitedir(str(target))
        added = [folder for folder in sys.path if folder not in known]
        os.environ["PYTHONPATH"] = os.pathsep.join([*added, os.environ.get("PYTHONPATH", "")])
        forget_plugins()
        try:
            yield
        finally:
            for name, module in list(sys.modules.items()):
                if (getattr(module, "__dict__", {}).get("__file__") or "").startswith(tuple(added)):
                    del sys.modules[name]
            forget_plugins()
