"""Where each result lies. The rules call these with wildcards, and the jobs with names."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Paths:
    results: Path

    def name(self, path: Path) -> str:
        """As results and their records refer to each other, so that the folder can be moved."""
        return path.relative_to(self.results).as_posix()

    def speech(self) -> Path:
        return self.results / "corpora" / "speech.npz"

    def generated(self, corpus: str) -> Path:
        return self.results / "corpora" / corpus

    def downloaded(self, corpus: str) -> Path:
        return self.results / "downloads" / "corpora" / f"{corpus}.json"

    def face_models(self) -> Path:
        return self.results / "downloads" / "face_models.json"

    def weights(self, corpus: str, use: str) -> Path:
        return self.results / "downloads" / "weights" / corpus / f"{use}.json"

    def event_weights(self) -> Path:
        return self.results / "downloads" / "event_weights.json"

    def shard(self, corpus: str, shard: str) -> Path:
        return self.results / "crops" / corpus / f"{shard}.h5"

    def lips(self, corpus: str, shard: str) -> Path:
        return self.results / "lips" / corpus / f"{shard}.h5"

    def events(self, corpus: str, shard: str) -> Path:
        return self.results / "events" / corpus / f"{shard}.h5"

    def event_preview(self, corpus: str) -> Path:
        return self.results / "events" / corpus / "preview.png"

    def manifest(self, corpus: str) -> Path:
        return self.results / "manifests" / f"{corpus}.jsonl"

    def clip_list(self, corpus: str, condition: str) -> Path:
        return self.manifest(f"{corpus}@{condition}")

    def contact_sheet(self, corpus: str) -> Path:
        return self.results / "contact_sheets" / f"{corpus}.png"

    def trained(self, model: str, modality: str) -> list[Path]:
        """The checkpoint, and the learning curve as numbers and as a picture."""
        return [self.results / "training" / model / f"{modality}.{suffix}" for suffix in ("safetensors", "csv", "png")]

    def training_files(self, model: str, modality: str) -> Path:
        return self.results / "downloads" / "training" / model / f"{modality}.json"

    def model_files(self, model: str, modality: str) -> Path:
        return self.results / "models" / model / f"{modality}.json"

    def hypotheses(self, corpus: str, model: str, modality: str, condition: str, shard: str) -> Path:
        return self.results / "hypotheses" / corpus / model / f"{modality}.{condition}" / f"{shard}.jsonl"

    def timing(self, corpus: str, model: str, modality: str) -> Path:
        return self.results / "timings" / corpus / model / f"{modality}.json"

    def speaking(self, corpus: str, shard: str) -> Path:
        return self.results / "detections" / corpus / f"{shard}.jsonl"

    def detection(self, corpus: str) -> Path:
        return self.results / "detections" / f"{corpus}.json"

    def scores(self, corpus: str, model: str, modality: str, condition: str) -> Path:
        return self.results / "scores" / corpus / model / f"{modality}.{condition}.json"

    def table(self, name: str) -> list[Path]:
        return [self.results / "tables" / f"{name}.{suffix}" for suffix in ("csv", "md", "tex")]

    def figure(self, name: str) -> list[Path]:
        """The CSV holds the figure's points."""
        return [self.results / "figures" / f"{name}.{suffix}" for suffix in ("csv", "pdf", "png")]

    def export_tokenizer(self) -> list[Path]:
        """Auto-AVSR's SentencePiece model, and its units."""
        return [self.results / "downloads" / f"auto_avsr_tokenizer.{suffix}" for suffix in ("model", "txt")]

    def exported_media(self, corpus: str, shard: str) -> list[Path]:
        """The index of the clips, and their folder. In Auto-AVSR's layout, a clip's id is its path under that."""
        return [self.results / "exports" / corpus / corpus / f"mouth_video_{shard}{end}" for end in (".jsonl", "")]

    def exported_list(self, format: str, corpus: str, split: str) -> list[Path]:
        """What the official code reads, and last the ledger of what became of each clip."""
        labels = f"labels/{corpus}_{split}_transcript_lengths_seg16s"
        stem, suffixes = {
            "auto_avsr": (labels, ["csv"]),
            "av_hubert": (f"av_hubert/{split}", ["tsv", "wrd"]),
            "llama_avsr": (f"{labels}_LLM_lowercase", ["csv"]),
        }[format]
        return [self.results / "exports" / corpus / f"{stem}.{suffix}" for suffix in (*suffixes, "jsonl")]

    def macros(self) -> Path:
        return self.results / "macros.tex"

    def html_report(self) -> Path:
        return self.results / "html_report"

    def bundle(self) -> Path:
        return self.results / "bundle.zip"

    def log(self, *parts: str) -> Path:
        return self.results.joinpath("logs", *parts[:-1], f"{parts[-1]}.log")

    def progress(self, output: Path) -> Path:
        """Where the job that makes `output` keeps its work."""
        return output.with_name(f".{output.stem}.progress")

    def lock(self, output: Path) -> Path:
        return output.with_name(f".{output.name}.lock")

    def listing(self, fingerprint: str) -> Path:
        return self.results / "configs" / "listings" / f"{fingerprint}.jsonl"

    def config(self, fingerprint: str) -> Path:
        return self.results / "configs" / f"{fingerprint}.json"
