import re

import pytest

from tests.support.projects import snakemake


@pytest.mark.parametrize(("options", "limited"), [((), False), (("--max-jobs-per-timespan", "7/1s"), True)])
def test_only_a_rate_limit_of_the_users_own_holds(tmp_path, options, limited):
    (tmp_path / "said.txt").write_text("we left early\n")
    imported = {"model": "m", "modality": "vo", "corpus": "lrs3", "hypotheses": "said.txt", "references": "said.txt"}
    done = snakemake(tmp_path, {"results": "results", "imports": [imported]}, "table_lrs", "--verbose", *options)
    assert done.returncode == 0, done.stdout
    room = re.findall(r"'_job_count': (\d+)", done.stdout)  # how many more jobs may start
    assert (min(map(int, room)) <= 100) == limited
