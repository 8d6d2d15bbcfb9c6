"""config/paper.yaml fits the families' settings, and leaves no file unexplained."""

from pathlib import Path

from avsrbench.config import load_config

PAPER = Path(__file__).parents[2] / "config/paper.yaml"


def test_every_model_of_the_paper_is_there():
    modalities = {name: list(model.variants) for name, model in load_config(PAPER).models.items()}
    everything = ["vo", "ao", "av"]
    assert modalities == {
        "auto_avsr": everything,
        "auto_avsr_1759h": ["vo"],
        "av_hubert": everything,
        "llama_avsr": everything,
    }


def test_a_file_has_an_address_or_the_model_says_how_to_get_it():
    for model in load_config(PAPER).models.values():
        sources = [source for variant in model.variants.values() for source in variant.sources.values()]
        assert all(source.startswith("https://") for source in sources) or "checkpoints/" in model.stated["obtain"]
