"""The backbones' sizes, and their ImageNet checkpoints, as MMSegmentation's configs give them."""

from typing import NamedTuple

NARROW, WIDE = (32, 64, 160, 256), (64, 128, 320, 512)


class Architecture(NamedTuple):
    widths: tuple[int, ...]
    depths: tuple[int, ...]
    # Its name ends with the start of its SHA-256.
    checkpoint: str


MITS = {
    "mit_b0": Architecture(NARROW, (2, 2, 2, 2), "segformer/mit_b0_20220624-7e0fe6dd.pth"),
    "mit_b1": Architecture(WIDE, (2, 2, 2, 2), "segformer/mit_b1_20220624-02e5a6a1.pth"),
    "mit_b2": Architecture(WIDE, (3, 4, 6, 3), "segformer/mit_b2_20220624-66e8bf70.pth"),
    "mit_b3": Architecture(WIDE, (3, 4, 18, 3), "segformer/mit_b3_20220624-13b1141c.pth"),
    "mit_b4": Architecture(WIDE, (3, 8, 27, 3), "segformer/mit_b4_20220624-d588d980.pth"),
    "mit_b5": Architecture(WIDE, (3, 6, 40, 3), "segformer/mit_b5_20220624-658746d9.pth"),
}
MSCANS = {
    "mscan_t": Architecture(NARROW, (3, 3, 5, 2), "segnext/mscan_t_20230227-119e8c9f.pth"),
    "mscan_s": Architecture(WIDE, (2, 2, 4, 2), "segnext/mscan_s_20230227-f33ccdf2.pth"),
    "mscan_b": Architecture(WIDE, (3, 3, 12, 3), "segnext/mscan_b_20230227-3ab7d230.pth"),
    "mscan_l": Architecture(WIDE, (3, 5, 27, 3), "segnext/mscan_l_20230227-cef260d4.pth"),
}
