import pytest


def clip(speaker, sentence, length=100, level="Clips/", words=None):
    folder = f"{'lipspeakers' if speaker.startswith('Lip') else 'volunteers'}/{speaker}/{level}"
    text = words or f"0 50 sil\r\n50 60 don't\r\n\r\n60 {50 + length} ask\r\n"
    videos = {f"{folder}{camera}/{sentence}.mp4": "" for camera in ("straightcam", "30degcam")}
    return videos | {f"{folder}straightcam/{sentence.upper()}.txt": text}


@pytest.mark.parametrize("level", ["Clips/", ""])
def test_both_cameras_take_the_shipped_words(tree, listed, level):
    clips = listed("tcd_timit", tree(clip("01M", "sa2", level=level)))
    assert {name: item.text for name, item in clips.items()} == {
        "01M/straightcam/sa2": "don't ask",
        "01M/30degcam/sa2": "don't ask",
    }
    expected = {"angle": 30, "group": "volunteer", "gender": "male", "sentence": "sa2", "matched": False}
    assert clips["01M/30degcam/sa2"].attributes == expected


def test_each_lipspeaker_clip_gets_its_own_nearest_woman(tree, listed):
    lengths = {"Lipspkr1": 100, "Lipspkr2": 104, "01M": 100, "03F": 103, "05F": 90, "07F": 150}
    others = [clip("Lipspkr1", "sx9"), clip("01M", "sx9"), clip("07F", "si5")]
    clips = listed("tcd_timit", tree(*(clip(name, "sa1", length) for name, length in lengths.items()), *others))
    pairs = {name: item.attributes["matched_with"] for name, item in clips.items() if "matched_with" in item.attributes}
    assert pairs == {
        f"{volunteer}/{camera}/sa1": f"{lipspeaker}/{camera}/sa1"
        for volunteer, lipspeaker in (("03F", "Lipspkr2"), ("05F", "Lipspkr1"))
        for camera in ("straightcam", "30degcam")
    }
    assert {name for name, item in clips.items() if item.attributes["matched"]} == {*pairs, *pairs.values()}


def test_a_bad_word_file_costs_only_its_own_clips(tree, listed):
    bad = [clip("03F", "sa1", words="0 5 a\noops"), clip("05F", "sa1", words=b"\xff"), "07F/30degcam/sa1.mp4"]
    clips = listed("tcd_timit", tree(clip("Lipspkr1", "sa1"), *bad))
    assert "SA1.txt, line 2" in clips["03F/30degcam/sa1"].excluded
    assert "not UTF-8" in clips["05F/30degcam/sa1"].excluded
    assert clips["07F/30degcam/sa1"].excluded == "it has no transcript"
    assert clips["Lipspkr1/30degcam/sa1"].excluded is None
    assert not any(item.attributes["matched"] for item in clips.values())
