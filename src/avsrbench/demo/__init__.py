"""Generated corpora, in the layouts and codecs of the real ones."""
