"""Reading and writing video and sound."""

# Raise it when the same video and seed are degraded otherwise; the degraded crops are then made again.
DEGRADATION_VERSION = 1
