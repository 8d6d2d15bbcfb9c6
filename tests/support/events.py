import numpy as np


def rows(events):
    """To compare streams by."""
    return np.column_stack([events.t, events.x, events.y, events.p]).tolist()
