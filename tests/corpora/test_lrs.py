import json

import pytest

from avsrbench.errors import UserError


def clip(name, text="WE LEFT"):
    return {f"{name}.mp4": "", f"{name}.txt": f"Text:  {text}\r\nConf:  4\r\n\r\nWORD START END ASDSCORE\r\n"}


def prepared(dataset, split, name, tokens="3 2"):
    video = f"{dataset}_video_seg16s/{name}"
    return {
        f"labels/{dataset}_{split}_transcript_lengths_seg16s.csv": f"{dataset},{video}.mp4,30,{tokens}\n",
        f"{dataset}/{video}.mp4": "",
        f"{dataset}/{video}.wav": "",
        f"{dataset}/{dataset}_text_seg16s/{name}.txt": "WE LEFT",
    }


@pytest.mark.parametrize(("videos", "root"), [("mvlrs_v1/", ""), ("", ""), ("mvlrs_v1/", "mvlrs_v1"), ("a/a/", "")])
def test_lrs2_follows_its_lists(tree, listed, videos, root):
    lists = {"test.txt": "63/00001 NF\r\n\r\n63/00009 MV\r\n", "train.txt": "63/00002\n", "pretrain.txt": "63/00001\n"}
    clips = [clip(f"{videos}main/63/00001"), clip(f"{videos}main/63/00002"), clip(f"{videos}pretrain/63/00001", "SO")]
    root = tree(lists, *clips) / root
    found, absent = listed("lrs2", root).values()
    assert (found.id, found.speaker, found.text, found.excluded) == ("63/00001", "63", "WE LEFT", None)
    assert (absent.id, absent.excluded) == ("63/00009", "its video is absent")
    assert list(listed("lrs2", root, split="train")) == ["63/00002"]
    assert listed("lrs2", root, split="pretrain")["63/00001"].text == "SO"


@pytest.mark.parametrize(("above", "root"), [("", ""), ("test/", ""), ("", "test"), ("lrs3_v0.4/", "")])
def test_lrs3_reads_one_folder(tree, listed, above, root):
    folder = f"{above}test/-V1yW"
    top = tree(clip(f"{folder}/00001"), f"{folder}/00002.mp4", f"{folder}/00003.txt", clip("trainval/x/50001"))
    clips = listed("lrs3", top / root)
    assert {name: item.excluded for name, item in clips.items()} == {
        "test/-V1yW/00001": None,
        "test/-V1yW/00002": "it has no transcript",
        "test/-V1yW/00003": "its video is absent",
    }
    assert (clips["test/-V1yW/00001"].speaker, clips["test/-V1yW/00001"].text) == ("-V1yW", "WE LEFT")
    assert list(listed("lrs3", top, split="train")) == ["trainval/x/50001"]


def test_cropped_copies_keep_the_ids_of_the_raw_corpora(tree, listed):
    root = tree(prepared("lrs2", "test", "main/63/00001"), prepared("lrs3", "test", "test/V1yW/00001"))
    for kind, name, speaker in (("lrs2", "63/00001", "63"), ("lrs3", "test/V1yW/00001", "V1yW")):
        [item] = listed(kind, root).values()
        assert (item.id, item.speaker, item.text, item.cropped) == (name, speaker, "WE LEFT", True)
        assert item.audio == item.video.with_suffix(".wav")
        assert listed("auto_avsr", root, dataset=kind) == {name: item}
    with pytest.raises(UserError, match="`dataset` and `split` must choose one"):
        listed("auto_avsr", root)


def test_token_ids_can_stand_in_for_text_files(tree, listed):
    root = tree(prepared("ours", "val", "ann/1", "3 2 4"), {"units.txt": "<unk> 1\nO 2\n\u2581S 3\n\u2581WE 4\n"})
    assert listed("auto_avsr", root, split="val", units="units.txt")["ann/1"].text == "SO WE"
    tree(prepared("ours", "val", "ann/1", "9"))
    with pytest.raises(UserError, match="line 1: the token id '9'"):
        listed("auto_avsr", root, split="val", units="units.txt")
    tree({"labels/ours_val_transcript_lengths_seg16s.csv": "dataset,path,frames,tokens"})
    with pytest.raises(UserError, match="line 1: expected dataset,path"):
        listed("auto_avsr", root, split="val")


def test_ids_are_those_of_real_av_hubert_decodes(shared, tree, listed):
    decodes = [json.loads(path.read_text()) for path in (shared / "data/decodes").rglob("hypo*.json")]
    by_size = {len(decode["utt_id"]): decode["utt_id"] for decode in decodes}
    lrs2, lrs3 = by_size[1243], by_size[1321]
    root = tree({"test.txt": "\n".join(lrs2)}, *(clip(f"main/{name}") for name in lrs2), *map(clip, lrs3))
    for kind, ids in (("lrs2", lrs2), ("lrs3", lrs3)):
        assert [name for name, item in listed(kind, root).items() if not item.excluded] == sorted(ids)
