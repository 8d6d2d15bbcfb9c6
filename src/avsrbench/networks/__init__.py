"""Building blocks that model families share. Only `trained` can be imported without torch."""
