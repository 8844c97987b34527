data: >-
  The fish masks of SUIM's training set, reduced to 384 px (Islam et al., "Semantic Segmentation of
  Underwater Imagery", IROS 2020). The backbone started from timm's ImageNet weights. It trained in three
  stages, of 19, 15 and 4 epochs, on one or two CPU cores. The first was stopped early, and its last
  weights were kept as stage-1. The shipped weights are the mean of stages 1 and 3.
command: |-
  SHARED="apgnet-lite --data suim/train --set classes=[fish] --set validation_share=0.08"
  zoo train $SHARED --out stage-1 --minutes 52 --set size=352 --set zoom.crop=0.727 \
    --set zoom.scale=[0.75,1.5] --set structure.edge_weight=5 --set structure.smoothing=1 \
    --set second_view_share=0.15 --set learning_rate=0.0015 --set backbone_rate=0.15
  zoo train $SHARED --out stage-2 --minutes 58 --init stage-1
  zoo train $SHARED --out stage-3 --minutes 22 --init stage-2 --set seed=1 --set schedule=linear \
    --set learning_rate=0.001 --set structure.edge_weight=1.5 \
    --set augmentations=[zoom,hflip,color_jitter]
  python scripts/ship.py apgnet-lite.fish suim stage-1 stage-3
licence: Apache-2.0, as is the backbone that it started from. SUIM is MIT, copyright 2020 Md Jahidul Islam.
limits:
  - Fish means every vertebrate but divers, so turtles, rays and seals too.
  - It has not been trained or scored on camouflaged animals.
  - A photo is seen at 416 px, so a fish under about a hundredth of its width is missed.
  - Animals that touch come out as one region.
  - It can mark rounded or patterned corals, starfish and survey gear as fish.
  - All its scores are on SUIM. Check it on your own photos before you rely on its areas.
  - suim/val neither trained it nor picked its checkpoint, but SUIM repeats some photos. The second
    column leaves out those that have a near-duplicate in train.
