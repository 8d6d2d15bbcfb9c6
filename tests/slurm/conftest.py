import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.interruptions import wait_for


class Cluster:
    """Runs commands inside the cluster's namespaces, where there is no network but loopback."""

    def __init__(self, pid):
        self.pid = pid

    def start(self, *command, folder="/", **options):
        enter = ["nsenter", f"--target={self.pid}", "--net", "--uts", "--mount", "--pid", "env", f"--chdir={folder}"]
        return subprocess.Popen([*enter, *map(str, command)], stderr=subprocess.STDOUT, text=True, **options)

    def run(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE)
        output = process.communicate()[0]
        assert process.returncode == 0, output
        return output

    def seen_from_outside(self, path):
        return Path(f"/proc/{self.pid}/root{path}")

    def jobs(self, step):
        """SLURM's account of each job of a rule, oldest first."""
        lines = self.run("scontrol", "--oneliner", "show", "job").splitlines()
        jobs = [dict(field.partition("=")[::2] for field in line.split()) for line in lines]
        own = (job for job in jobs if job["Comment"].startswith(f"rule_{step}_"))
        return sorted(own, key=lambda job: int(job["JobId"]))


@pytest.fixture(scope="session")
def cluster():
    missing = [name for name in ("slurmctld", "slurmd", "sbatch", "munged", "ip") if not shutil.which(name)]
    if missing or os.geteuid():
        pytest.fail("These tests need root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.")
    namespaces = ["unshare", "--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    # pytest's own folders have names too long for a socket.
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:
        holder = subprocess.Popen([*namespaces, "bash", Path(__file__).with_name("cluster.sh")], cwd=folder)
        try:
            wait_for(Path(folder, "ready").exists, lambda: holder.poll() is None)
            yield Cluster(psutil.Process(holder.pid).children()[0].pid)
        finally:
            holder.kill()  # and with it, everything in the namespace
            holder.wait()
