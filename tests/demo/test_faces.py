import numpy as np
import pytest

from avsrbench.demo.faces import draw_face


@pytest.mark.parametrize(
    "pose", [{}, {"roll": 25}, {"yaw": 30}, {"size": (1280, 720), "centre": (1000, 200), "height": 90, "roll": -10}]
)
def test_the_mouth_opens_where_it_is_said_to_be(pose):
    (closed, mouth), (opened, _) = draw_face(opening=0, **pose), draw_face(opening=1, **pose)
    rows, columns = np.nonzero((closed != opened).any(axis=2))
    assert np.hypot(columns.mean() - mouth[0], rows.mean() - mouth[1]) < (
        3 if "yaw" in pose else 1.5
    )  # lips are curved


def test_a_face_may_leave_the_frame():
    half, outside = (draw_face((200, 100), centre=(x, 50))[0] for x in (0, -500))
    assert (outside == outside[:, :1]).all()
    assert (half != outside).any()


def test_talkers_differ():
    assert (draw_face(talker="a")[0] != draw_face(talker="b")[0]).mean() > 0.5
