import pytest

from avsrbench.errors import UnreadableError
from tests.support.videos import crop, ffmpeg

NOISE = "-f", "lavfi", "-i", "testsrc=size=96x96:rate=25:duration=4,noise=alls=40:allf=t"


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "it is empty"), (b"Not Found\n" * 50, "not video or sound"), (None, "No such file")]
)
def test_what_is_no_video_says_why(tmp_path, content, message):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(UnreadableError, match=message):
        crop(tmp_path / "clip.mp4")


def test_sound_alone_has_no_video_stream(tmp_path):
    with pytest.raises(UnreadableError, match="no video stream"):
        crop(ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "clip.mp4"))


@pytest.mark.parametrize(("name", "options"), [("a.mp4", ("-movflags", "+faststart")), ("a.mpg", ()), ("a.mkv", ())])
def test_a_damaged_tail_is_used_and_flagged(tmp_path, name, options):
    path = ffmpeg(*NOISE, *options, tmp_path / name)
    assert crop(path, cropped=True).quality["damage"] is None
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    cropped = crop(path, cropped=True)
    assert 10 < len(cropped.video) < 100
    assert cropped.quality["damage"]


def test_sound_on_another_clock_is_flagged_and_not_padded_for_hours(tmp_path):
    path = ffmpeg(*NOISE, "-itsoffset", 9000, "-f", "lavfi", "-i", "sine=d=1", "-c:a", "flac", tmp_path / "clip.mkv")
    cropped = crop(path, cropped=True)
    assert (len(cropped.audio), cropped.quality["damage"]) == (16000, "its timestamps jump")


def test_a_span_past_the_end_is_unreadable_and_one_across_it_is_flagged(tmp_path):
    path = ffmpeg(*NOISE, tmp_path / "clip.mp4")
    assert "ends 2.00 s early" in crop(path, cropped=True, span=(3, 6)).quality["damage"]
    with pytest.raises(UnreadableError, match="is over before 5 s"):
        crop(path, cropped=True, span=(5, 6))
