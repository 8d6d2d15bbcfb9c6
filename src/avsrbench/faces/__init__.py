"""Finds a face and follows its 68 landmarks through a video."""
