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

  baseline-unet:
    summary: A U-Net on APGNet's backbone, with the settings of M1.
    model: pvt_v2_b2+unet
    size: 352
    augmentations: [hflip, zoom]
    losses: [structure]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  baseline-segformer:
    summary: A SegFormer head on APGNet's backbone, with the settings of M1.
    model: pvt_v2_b2+segformer
    size: 352
    augmentations: [hflip, zoom]
    losses: [structure]
    optimizer: adamw
    learning_rate: 8.0e-5
    backbone_rate: 1.0
    weight_decay: 0.1
    batch_size: 16
    epochs: 100

  apgnet-dino:
    summary: ERF, MPD and APG on DINOv2-S, tuned with LoRA. It needs few labels.
    model: vit_small_patch14_dinov2.lvd142m+erf+mpd+apg
    options:
      vit_small_patch14_dinov2.lvd142m: {tune: lora, blocks: 6}
      erf: {width: [16, 32, 64, 64]}
      apg: {reduction: 2}
      zoom: {crop: 0.444, scale: [0.55, 1.25], focus: 0.6}
      paste: {p: 0.25}
      structure: {edge_weight: 1.5, smoothing: 100}
    size: 576
    augmentations: [zoom, paste, hflip, color_jitter]
    losses: [structure]
    learning_rate: 2.5e-3
    backbone_rate: 0.3
    weight_decay: 0.02
    batch_size: 4
    epochs: 20
    epoch_photos: 800
    keep: last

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

  reef-points:
    summary: Dense cover from CoralNet or CPCe points, on a frozen DINOv2-S.
    model: vit_small_patch14_dinov2.lvd142m+context
    options:
      vit_small_patch14_dinov2.lvd142m: {tune: frozen, window: 176, cell: 11}
      zoom: {crop: 0.172, scale: [0.85, 1.15], aspect: 1.1, degrees: 180, focus: 0.9}
      color_jitter: {brightness: 0.15, contrast: 0.15, saturation: 0.1, cast: 0.03, p: 0.5}
      cross_entropy: {balance: 0.3}
    size: 1024
    augmentations: [zoom, hflip, color_jitter]
    losses: [cross_entropy]
    learning_rate: 2.0e-3
    backbone_rate: 0.25
    weight_decay: 0.05
    batch_size: 8
    epochs: 10
    epoch_photos: 4000
    validation_share: 0.05
    keep: last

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

# Other people's scores, for `zoo compare --published`. This project measured none of them.
published:
  mas3k:
    source: Table 1 of the APGNet paper, MAS3K
    images: 1141
    protocol: benchmark
    notes:
      - The paper states no protocol, and the methods that it quotes use several.
      - >-
        The measured rows follow MASNet's: maps are min-max scaled, mIoU is iou at 0.5, and E is
        e_mean. SAM2-UNet would report iou_mean, and MAS-SAM e_adaptive.
    columns: [iou, s_measure, weighted_f, e_mean, mae]
    rows:
      U2Net: [0.654, 0.812, 0.711, 0.851, 0.047]
      SINet: [0.658, 0.820, 0.725, 0.884, 0.039]
      PFNet: [0.695, 0.839, 0.746, 0.890, 0.039]
      C2FNet: [0.717, 0.851, 0.761, 0.894, 0.038]
      ECDNet: [0.711, 0.850, 0.766, 0.901, 0.036]
      OCENet: [0.667, 0.824, 0.703, 0.868, 0.052]
      ZoomNet: [0.736, 0.862, 0.780, 0.898, 0.032]
      FDNet: [0.726, 0.852, 0.781, 0.902, 0.033]
      MASNet: [0.742, 0.864, 0.788, 0.906, 0.032]
      H2Former: [0.748, 0.865, 0.810, 0.925, 0.028]
      MVGNet: [0.713, 0.835, 0.781, 0.892, 0.033]
      CamoFocus: [0.742, 0.856, 0.785, 0.901, 0.031]
      SAM-Adapter: [0.714, 0.847, 0.782, 0.914, 0.033]
      SAM-DADF: [0.742, 0.866, 0.806, 0.925, 0.028]
      MAS-SAM: [0.788, 0.887, 0.840, 0.938, 0.025]
      APGNet: [0.767, 0.891, 0.822, 0.929, 0.026]
  rmas:
    source: Table 1 of the APGNet paper, RMAS
    images: 500
    protocol: benchmark
    notes:
      - The paper states no protocol, and the methods that it quotes use several.
      - >-
        The measured rows follow MASNet's: maps are min-max scaled, mIoU is iou at 0.5, and E is
        e_mean. SAM2-UNet would report iou_mean, and MAS-SAM e_adaptive.
    columns: [iou, s_measure, weighted_f, e_mean, mae]
    rows:
      U2Net: [0.676, 0.830, 0.762, 0.904, 0.029]
      SINet: [0.684, 0.835, 0.780, 0.908, 0.025]
      PFNet: [0.694, 0.843, 0.771, 0.922, 0.026]
      C2FNet: [0.721, 0.858, 0.788, 0.923, 0.026]
      ECDNet: [0.664, 0.823, 0.689, 0.854, 0.036]
      OCENet: [0.680, 0.836, 0.752, 0.900, 0.030]
      ZoomNet: [0.728, 0.855, 0.795, 0.915, 0.022]
      FDNet: [0.711, 0.835, 0.766, 0.892, 0.029]
      MASNet: [0.731, 0.862, 0.801, 0.920, 0.024]
      H2Former: [0.717, 0.844, 0.799, 0.931, 0.023]
      MVGNet: [0.698, 0.835, 0.762, 0.899, 0.026]
      CamoFocus: [0.713, 0.845, 0.772, 0.909, 0.025]
      SAM-Adapter: [0.656, 0.816, 0.752, 0.927, 0.027]
      SAM-DADF: [0.686, 0.833, 0.780, 0.926, 0.024]
      MAS-SAM: [0.742, 0.865, 0.819, 0.948, 0.021]
      APGNet: [0.742, 0.872, 0.822, 0.936, 0.021]
