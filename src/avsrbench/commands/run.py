"""Run the workflow in the current folder, which need not be a checkout.

All arguments go to Snakemake. The config is config/config.yaml, as `avsrbench init` writes it, unless --configfile or
the profile names another. All cores are used unless --cores, --jobs or a profile is given.

    avsrbench run all_tables
    avsrbench run table_angle --configfile my.yaml --dry-run
    avsrbench run all_tables --profile slurm

Targets go first. They are all_tables (the default), table_<name>, figure_<name>, html_report, bundle, contact_sheets,
events, export_<format> and downloads; --list-target-rules prints every one. The config's `results` names the folder.
"""

import argparse
from pathlib import Path

from avsrbench.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", metavar="TARGET", help="and any of Snakemake's options")
    parser.prefix_chars = "\0"  # so that options count as targets, and stay in their order
    parser.set_defaults(print_help=parser.print_help)


def run(options: argparse.Namespace) -> None:
    if {"-h", "--help"} & {*options.arguments}:
        options.print_help()
        return
    from snakemake import cli

    from avsrbench.config.files import PROJECT, read_yaml

    given = cli.get_argument_parser().parse_args(options.arguments)
    for path in given.configfile or ():
        if not Path(path).exists() and path != given.configfile[0]:
            raise UserError(
                f"{path} is no config file. Name targets before --configfile, which takes all that follows."
            )
        read_yaml(Path(path))  # Snakemake reads it before the workflow can, and with no limit
    cores = [] if given.cores or given.jobs or given.profile else ["--cores", "all"]
    cli.main([*cores, "--snakefile", str(PROJECT / "Snakefile"), *options.arguments])
