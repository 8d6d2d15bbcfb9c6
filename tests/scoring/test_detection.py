import math

import numpy as np
import pytest

from avsrbench.scoring.detection import average_precision


def test_precision_is_raised_to_the_best_at_any_higher_recall():
    assert average_precision([5, 4, 3, 2, 1], [1, 0, 0, 1, 1]) == pytest.approx((1 + 3 / 5 + 3 / 5) / 3)


def test_it_gives_the_figure_of_the_official_script():
    random = np.random.default_rng(0)
    speaking = random.random(5000) < 0.3
    assert average_precision(random.normal(speaking * 1.5), speaking) == pytest.approx(0.7508257219134066, abs=1e-12)


def test_equal_scores_gain_nothing_from_their_order():
    assert average_precision([1, 1, 1, 1], [1, 0, 0, 0]) == average_precision([1, 1, 1, 1], [0, 0, 0, 1]) == 0.25


def test_it_is_undefined_where_nobody_speaks():
    assert math.isnan(average_precision([0.2, 0.9], [0, 0]))
    assert math.isnan(average_precision([], []))


def test_a_missing_score_is_refused():
    with pytest.raises(ValueError, match="one score"):
        average_precision([0.2, math.nan], [1, 0])
