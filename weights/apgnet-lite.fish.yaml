data: >-
  The fish masks of SUIM's training set, reduced to 384 px (Islam et al., "Semantic Segmentation of
  Underwater Imagery", IROS 2020). The backbone started from timm's ImageNet weights.
licence: Apache-2.0, as is the backbone that it started from. SUIM is MIT, copyright 2020 Md Jahidul Islam.
limits:
  - Fish means every vertebrate but divers, so turtles, rays and seals too. Invertebrates are not marked.
  - It has not been trained or scored on camouflaged animals.
  - A photo is seen at 416 px, so a fish under about a hundredth of its width is missed.
  - Animals that touch come out as one region.
  - It can mark rounded or patterned corals, sponges and divers' gear as fish.
  - All its scores are on SUIM. Check it on your own photos before you rely on its areas.
  - suim/val neither trained it nor picked its checkpoint, but SUIM repeats some photos. The second
    column leaves out those that have a near-duplicate in train.
