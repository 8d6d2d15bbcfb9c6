"""Mouth crops and their sound: made from a face track, and kept in shards."""

# Raise it when the same video and settings give other crops; everything is then cropped and decoded again.
CROP_VERSION = 1

DEFAULT_STRIDE = 12
GUESSED_TALKERS = ("no active speaker", "no sound")  # why the likeliest of several faces was cropped
