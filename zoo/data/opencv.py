"""OpenCV, with the way out when the system library that it needs is missing."""

from zoo.registry.errors import ZooError

try:
    import cv2
except ImportError as error:
    raise ZooError(
        f"OpenCV cannot start: {error}. On Debian or Ubuntu run `apt-get install libgl1 "
        "libglib2.0-0`; on Fedora, `dnf install mesa-libGL glib2`."
    ) from error

__all__ = ["cv2"]
