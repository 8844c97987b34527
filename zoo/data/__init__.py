"""Photos, masks, data sets and predictions: what is read and what is written."""
