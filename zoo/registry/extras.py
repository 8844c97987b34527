"""Optional dependencies, and the command that installs a missing one."""

from collections.abc import Iterator
from contextlib import contextmanager

from zoo.registry.errors import ZooError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports of one of underwater-zoo's extras."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ZooError(
            f"This needs {error.name}, which is not installed. In underwater-zoo's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
