"""A static site of all tables and figures, in which each cell opens its provenance and its utterances."""
