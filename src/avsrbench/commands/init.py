"""Write the example configs and the SLURM profile into a folder, for `avsrbench run` there. Nothing is overwritten."""

import argparse
import shutil
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(options: argparse.Namespace) -> None:
    from avsrbench.config.files import PROJECT, read_yaml

    # The other files there declare the tables and the schema, which stay with the package.
    configs = [path for path in sorted((PROJECT / "config").glob("*.yaml")) if "results" in read_yaml(path)]
    for source in (*configs, PROJECT / "profiles" / "slurm" / "config.yaml"):
        destination = options.folder / source.relative_to(PROJECT)
        if destination.exists():
            print(f"Kept {destination}")
        else:
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, destination)
            print(f"Wrote {destination}")
    # Snakemake looks for `--profile slurm` in the working folder, and not in profiles/.
    if not (link := options.folder / "slurm").exists():
        link.symlink_to(Path("profiles", "slurm"), target_is_directory=True)
    print(f"In {options.folder.resolve()}, `avsrbench run all_tables` runs config/config.yaml, at first the demo.")
