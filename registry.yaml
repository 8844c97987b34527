# The catalogue: named recipes and pretrained weights. docs/training.md explains each setting.
default_weights: apgnet-lite.fish
default_enhancer: msrcr

# For a recipe that leaves them out, and for a bare model name such as resnet18+erf+mpd.
recipe_defaults:
  segmenter:
    augmentations: [hflip, zoom, color_jitter]
    losses: [structure, alignment]
  detector:
    size: 480
    augmentations: [mosaic, hflip, color_jitter]
    until: {mosaic: 0.9}
    learning_rate: 2.0e-3
    backbone_rate: 0.1
    schedule: linear
    clip_norm: 10

recipes:
  apgnet:
    summary: APGNet with the paper's settings.
    model: pvt_v2_b2+erf+mpd+apg
    size: 352
    augmentations: [hflip, zoom]
    second_view: [msrcr]
    losses: [structure, alignment]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-m1:
    summary: Ablation M1, PVTv2 and ERF alone.
    model: pvt_v2_b2+erf+linear
    size: 352
    augmentations: [hflip, zoom]
    losses: [structure]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-m2:
    summary: Ablation M2, which adds MPD.
    model: pvt_v2_b2+erf+mpd
    size: 352
    augmentations: [hflip, zoom]
    losses: [structure]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-m3:
    summary: Ablation M3, which adds APG.
    model: pvt_v2_b2+erf+mpd+apg
    size: 352
    augmentations: [hflip, zoom]
    losses: [structure]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-m4:
    summary: Ablation M4, M3 with MSRCR as a plain augmentation.
    model: pvt_v2_b2+erf+mpd+apg
    options:
      msrcr: {p: 0.5}
    size: 352
    augmentations: [hflip, zoom, msrcr]
    losses: [structure]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-m5:
    summary: Ablation M5, M3 with Siamese training; the same as apgnet.
    model: pvt_v2_b2+erf+mpd+apg
    size: 352
    augmentations: [hflip, zoom]
    second_view: [msrcr]
    losses: [structure, alignment]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-lite:
    summary: APGNet's design on a small backbone, sized to train on a laptop.
    model: convnext_atto.d2_in1k+erf+mpd+apg
    options:
      convnext_atto.d2_in1k: {drop_path: 0.1}
      erf: {width: [16, 32, 64, 96]}
      apg: {reduction: 2}
      zoom: {crop: 0.692, scale: [0.7, 1.35]}
      structure: {edge_weight: 0.5, smoothing: 100}
      blur: {sharpen: true, p: 0.3}
    size: 416
    augmentations: [zoom, hflip, color_jitter, hue, blur]
    second_view: [msrcr]
    second_view_share: 0.1
    losses: [structure, alignment]
    learning_rate: 2.5e-3
    backbone_rate: 0.08
    weight_decay: 0.05
    batch_size: 8
    epochs: 50

  coral-yolov8x:
    summary: YOLOv8x with the coral paper's settings.
    model: yolov8x
    options:
      vflip: {p: 0.1}
      color_jitter: {brightness: 0.4, saturation: 0.7, contrast: 0.1, cast: 0.05}
      hue: {degrees: 5.4}
      blur: {p: 0.05}
    size: 480
    augmentations: [mosaic, rotate, hflip, vflip, color_jitter, hue, blur]
    until: {mosaic: 0.967}
    optimizer: nadam
    learning_rate: 1.0e-4
    weight_decay: 5.0e-4
    schedule: linear
    warmup: 0.01
    average: 0.9999
    batch_size: 16
    accumulate: 4
    epochs: 300
    patience: 50

  coral-yolov9e:
    summary: YOLOv9e with the coral paper's settings.
    model: yolov9e
    options:
      vflip: {p: 0.1}
      color_jitter: {brightness: 0.4, saturation: 0.7, contrast: 0.1, cast: 0.05}
      hue: {degrees: 5.4}
      blur: {p: 0.05}
    size: 480
    augmentations: [mosaic, rotate, hflip, vflip, color_jitter, hue, blur]
    until: {mosaic: 0.967}
    optimizer: nadam
    learning_rate: 1.0e-4
    weight_decay: 5.0e-4
    schedule: linear
    warmup: 0.01
    average: 0.9999
    batch_size: 16
    accumulate: 4
    epochs: 300
    patience: 50

  coral-yolo11x:
    summary: YOLO11x with the coral paper's settings.
    model: yolo11x
    options:
      vflip: {p: 0.1}
      color_jitter: {brightness: 0.4, saturation: 0.7, contrast: 0.1, cast: 0.05}
      hue: {degrees: 5.4}
      blur: {p: 0.05}
    size: 480
    augmentations: [mosaic, rotate, hflip, vflip, color_jitter, hue, blur]
    until: {mosaic: 0.967}
    optimizer: nadam
    learning_rate: 1.0e-4
    weight_decay: 5.0e-4
    schedule: linear
    warmup: 0.01
    average: 0.9999
    batch_size: 16
    accumulate: 4
    epochs: 300
    patience: 50

  coral-yolo12x:
    summary: YOLO12x with the coral paper's settings.
    model: yolo12x
    options:
      vflip: {p: 0.1}
      color_jitter: {brightness: 0.4, saturation: 0.7, contrast: 0.1, cast: 0.05}
      hue: {degrees: 5.4}
      blur: {p: 0.05}
    size: 480
    augmentations: [mosaic, rotate, hflip, vflip, color_jitter, hue, blur]
    until: {mosaic: 0.967}
    optimizer: nadam
    learning_rate: 1.0e-4
    weight_decay: 5.0e-4
    schedule: linear
    warmup: 0.01
    average: 0.9999
    batch_size: 16
    accumulate: 4
    epochs: 300
    patience: 50

  yolo-lite:
    summary: A YOLO11n neck and head on a small backbone, sized to train on a laptop.
    model: convnext_atto.d2_in1k+yolo11n
    options:
      convnext_atto.d2_in1k: {drop_path: 0.05}
      yolo11n: {coco: false}
      mosaic: {scale: [0.7, 1.4], crop: 0.75}
      blur: {sharpen: true, p: 0.2}
    size: 384
    augmentations: [mosaic, hflip, color_jitter, blur]
    until: {mosaic: 0.7}
    backbone_rate: 0.08
    weight_decay: 0.05
    batch_size: 8
    epochs: 30

  demo:
    summary: A tiny APGNet that learns the drawn reef from a random start in under a minute.
    model: mobilenetv4_conv_small_050+erf+mpd+apg
    pretrained: false
    options:
      erf: {width: 16}
    size: 96
    augmentations: [hflip, vflip]
    second_view: [msrcr]
    second_view_share: 0.25
    learning_rate: 1.0e-2
    backbone_rate: 1.0
    epochs: 8

weights:
  apgnet-lite.fish:
    summary: Marks fish and other vertebrates. Trained on SUIM.
    folder: weights/apgnet-lite.fish
  yolo-lite.suim:
    summary: Outlines each fish, diver, robot and wreck. Trained on SUIM.
    folder: weights/yolo-lite.suim
