import json
import sys
from pathlib import Path
from types import ModuleType

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from avsrbench.errors import UserError
from avsrbench.networks.checkpoints import load_network, read_checkpoint, wrong_kind
from avsrbench.networks.trained import as_metadata, read_description


class TouchesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("archive", [True, False])
def test_code_in_a_checkpoint_is_refused_by_name_and_does_not_run(tmp_path, archive):
    contents = {"extra": TouchesAFile(tmp_path / "ran")}
    torch.save(contents, tmp_path / "model.pth", _use_new_zipfile_serialization=archive)
    with pytest.raises(UserError, match=r"holds an object of \S+, and loading that could run code"):
        read_checkpoint(tmp_path / "model.pth")
    assert not (tmp_path / "ran").exists()


def test_the_vocabulary_of_fairseq_is_read_without_fairseq(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("fairseq", "fairseq.data", "fairseq.data.dictionary"):
            patch.setitem(sys.modules, name, module := ModuleType(name))
        module.Dictionary = type("Dictionary", (), {"__module__": name})
        dictionary = module.Dictionary()
        dictionary.symbols = ["<s>", "a"]
        torch.save({"dictionary": dictionary}, tmp_path / "model.pt")
    assert read_checkpoint(tmp_path / "model.pt")["dictionary"].state == {"symbols": ["<s>", "a"]}


@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: whole[:900], lambda whole: b"<html>Quota</html>"])
def test_a_damaged_file(tmp_path, damage):
    path = tmp_path / "model.pth"
    torch.save({"weight": torch.ones(500)}, path)
    path.write_bytes(damage(path.read_bytes()))
    assert read_description(path) is None
    with pytest.raises(UserError, match="is not a checkpoint, or is damaged"):
        read_checkpoint(path)


def test_a_folder_is_described(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "whisper"}')
    with pytest.raises(UserError, match="a Hugging Face model of the type whisper"):
        read_checkpoint(tmp_path)


def test_loading_neither_copies_weights_nor_draws_random_numbers():
    def build():
        return nn.Sequential(nn.Embedding(3, 4), nn.Linear(4, 2), nn.BatchNorm1d(2))

    weights, random_state = build().state_dict(), torch.get_rng_state()
    network = load_network(build, weights, Path("model.pth"), "cpu")
    assert network[1].weight.data_ptr() == weights["1.weight"].data_ptr()
    assert torch.equal(torch.get_rng_state(), random_state)
    assert not network.training


def test_a_trained_model_says_what_it_is(tmp_path):
    path, weights = tmp_path / "model.safetensors", {"weight": torch.ones(1)}
    save_file(weights, path, as_metadata({"family": "other"}))
    assert "is a model of the family other" in str(wrong_kind(path, read_checkpoint(path), "this"))
    save_file(weights, path, {"avsrbench": json.dumps({"format": "avsrbench model", "version": 99})})
    with pytest.raises(UserError, match="Upgrade avsrbench"):
        read_description(path)
