data: >-
  The connected regions of the fish, diver, robot and wreck masks in SUIM's training set, reduced to
  384 px (Islam et al., "Semantic Segmentation of Underwater Imagery", IROS 2020). The backbone
  started from timm's ImageNet weights, and the neck and head from random ones. The 58 minutes were
  12 epochs, on one CPU core.
licence: AGPL-3.0, as Ultralytics requires. SUIM is MIT, copyright 2020 Md Jahidul Islam.
limits:
  - It knows no corals. It is a start for your own training, and a way to try the detector commands.
  - Its instances were derived from class masks, so it learned that fish that touch are one.
  - A photo is seen at 384 px, and small fish are often missed.
  - It finds almost no robots. It trained on about 80.
  - All its scores are on SUIM, whose val holds only 11 robots and 49 wrecks.
  - suim/val neither trained it nor picked its checkpoint, but SUIM repeats some photos. The second
    column leaves out those that have a near-duplicate in train.
