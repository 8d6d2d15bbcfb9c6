"""Runs a recogniser over a shard, under a test condition, and keeps its raw hypotheses."""
