"""What a person watches during training: the history, its curves and sample overlays."""

import csv
import io
from collections.abc import Iterable
from typing import Any

import numpy as np

from zoo.data.prediction import Prediction
from zoo.predict.overlays import jpeg, outlined

NOT_SCORES = ("epoch", "step", "seconds", "learning_rate", "loss", "fitness")


def history_csv(history: list[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, history[0])
    writer.writeheader()
    writer.writerows(history)
    return text.getvalue().encode()


def curves_png(history: list[dict[str, Any]]) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    panels = {
        "Training loss": ["loss"],
        "Validation": [key for key in history[0] if key not in NOT_SCORES],
        "Learning rate": ["learning_rate"],
    }
    figure, file = Figure(figsize=(12, 3.4), layout="constrained"), io.BytesIO()
    epochs = [row["epoch"] for row in history]
    for axes, (title, keys) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for key in keys:
            axes.plot(epochs, np.array([row[key] for row in history], float), ".-", label=key)
        axes.set(title=title, xlabel="epoch", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.axes[1].legend()
    figure.savefig(file, format="png", dpi=100)
    return file.getvalue()


def samples_jpeg(results: Iterable[tuple[Prediction, np.ndarray, np.ndarray]]) -> bytes:
    """Validation photos side by side: the truth above, the prediction below."""
    columns = [
        np.vstack(
            [outlined(pixels, mask, prediction.classes) for mask in (labels, prediction.mask)]
        )
        for prediction, pixels, labels in results
    ]
    return jpeg(np.hstack(columns))
