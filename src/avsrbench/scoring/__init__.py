"""From references and hypotheses to error counts, and from counts to rates with intervals."""
