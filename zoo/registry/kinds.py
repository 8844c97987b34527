"""The seven kinds of part, and what each one promises."""

CONTRACTS = {
    "backbone": "Part(pretrained, **options); forward(images) -> feature maps, shallow to deep; "
    "states channels and strides, and mean and std unless they are ImageNet's",
    "neck": "Part(channels, **options); forward(features) -> features; states channels",
    "decoder": "Part(channels, classes, **options); forward(features) -> logits at any resolution",
    "guidance": "Part(channels, classes, **options); forward(features, logits) -> refined logits",
    "detector": "Part(classes, backbone=None, pretrained, **options); forward(images) -> tensors; "
    "decode(tensors, limits) -> zoo.Detections for each photo; "
    "loss(tensors, batch) -> a scalar, or named terms to be summed",
    "augmentation": "Part(**options); part(batch) -> batch; states moves_pixels",
    "loss": "Part(**options); part(views, targets, labelled) -> scalar",
}
KINDS = tuple(CONTRACTS)
NETWORK_KINDS = KINDS[:5]
