"""What is handed on must not give away where its files were kept."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def without_paths(value: Any, folders: Iterable[Path]) -> Any:
    """Text, or all the text in plain data, with paths cut down to what lies below `folders`.

    The home folder is always among them.
    """
    known = {str(each.absolute()): each.absolute().name for each in (*folders, Path.home())}
    longest_first = sorted(filter(known.get, known), key=len, reverse=True)

    def cut(item: Any) -> Any:
        if isinstance(item, dict):
            return {cut(key): cut(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(map(cut, item))
        for folder in longest_first if isinstance(item, str) else ():
            item = item.replace(f"{folder}{os.sep}", "").replace(folder, known[folder])
        return item

    return cut(value)
