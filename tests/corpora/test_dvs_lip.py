import json
from collections import Counter

import pytest

from avsrbench.corpora import Corpus, format_named
from avsrbench.errors import UserError
from avsrbench.events.files import read_event_file
from tests.support.dvs_lip import bar_events, write_dvs_lip
from tests.support.events import rows


def test_each_file_is_a_word_without_a_speaker(tree, listed):
    files = ["test/allow/0.npy", "test/accused/10.npy", "train/allow/0.npy", "test/allow/._0.npy", "test/allow/a.txt"]
    root = tree(*(f"DVS-Lip/DVS-Lip/{name}" for name in files))
    found = listed("dvs_lip", root)
    assert {name: (item.text, item.speaker, item.attributes["vocabulary"]) for name, item in found.items()} == {
        "test/accused/10": ("accused", "", "common"),
        "test/allow/0": ("allow", "", "confusable"),
    }
    assert found["test/allow/0"].video == root / "DVS-Lip/DVS-Lip/test/allow/0.npy" and format_named("dvs_lip").sensor
    assert list(listed("dvs_lip", root, split="train")) == ["train/allow/0"]
    assert len(listed("dvs_lip", root, split="all")) == 3
    assert listed("dvs_lip", root / "DVS-Lip/DVS-Lip/test") == found


def test_a_wrong_root_is_told_the_layout(tree):
    with pytest.raises(UserError, match=r"test/<word>/0\.npy"):
        Corpus("dvs_lip", tree("clips/0.npy")).utterances()


def test_written_files_read_back(tmp_path, listed):
    found = listed("dvs_lip", write_dvs_lip(tmp_path), split="train")
    events = read_event_file(found["train/allow/1"].video)
    assert (len(found), events.width, events.height, events.microseconds) == (8, 128, 128, 400_000)
    assert len(rows(events)) == len(rows(bar_events(0))) and events.x[-100:].mean() > events.x[:100].mean() + 50


def test_half_of_the_real_vocabulary_is_confusable(shared, tree, listed):
    words = json.loads((shared / "data/dvs_lip/frame_nums.json").read_bytes())["test"]
    found = listed("dvs_lip", tree(*(f"test/{word}/0.npy" for word in words)))
    assert Counter(item.attributes["vocabulary"] for item in found.values()) == {"confusable": 50, "common": 50}
