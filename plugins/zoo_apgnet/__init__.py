"""The parts of APGNet, for camouflaged marine animals, and plainer ones to put in their place."""

import zoo

PARTS = [
    ("neck", "erf", "erf:ERF", "Extended receptive field: dilated and asymmetric convolutions."),
    ("decoder", "mpd", "mpd:MPD", "Multi-scale progressive decoder."),
    ("decoder", "linear", "linear:Linear", "A 1x1 classifier on each level, summed."),
    ("decoder", "unet", "unet:UNet", "The U-Net decoder, a baseline to compare with."),
    ("decoder", "context", "context:Context", "Few weights and smooth maps, for point labels."),
    ("guidance", "apg", "apg:APG", "Refines any decoder with position and boundary priors."),
    ("loss", "structure", "losses:Structure", "Edge-weighted cross-entropy and IoU on every map."),
    ("loss", "cross_entropy", "cross_entropy:CrossEntropy", "On labelled pixels, such as points."),
    ("loss", "alignment", "losses:Alignment", "Mean squared error between two views' maps."),
]


@zoo.hookimpl
def zoo_register(registry: zoo.Registry) -> None:
    for kind, name, target, summary in PARTS:
        registry.add(kind, name, f"zoo_apgnet.{target}", summary)
