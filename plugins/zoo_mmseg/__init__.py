"""MMSegmentation's decoders and backbones."""
