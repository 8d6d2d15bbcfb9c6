# ---- Your cluster. What stays commented out takes the cluster's default. docs/cluster.md explains each line.
default-resources:
  # slurm_account: my_project
  # slurm_partition: cpu
  runtime: 60 # minutes, for a rule that does not estimate its own
set-resources:
  decode: &gpu_jobs
    # slurm_partition: gpu
    # gpu_model: a100
    # gpu: 0 # on a cluster without GPUs
    nodes: 1 # the GPUs of one training share a machine
  train: *gpu_jobs
  time: *gpu_jobs
  detect: *gpu_jobs
resources:
  gpu: 16 # in use at once
  runtime: 1440 # the most minutes that one job asks for
  mem_mb: 120000 # the most memory that one job asks for
jobs: 100 # queued or running at once
local-cores: 4 # small steps at once, on the login node

# ---- The same on every cluster.
executor: slurm
configfile: config/paper.yaml
retries: 3
keep-going: true
latency-wait: 60
slurm-requeue: true
set-resource-scopes: [runtime=local] # or the limit above would hold for the sum over all jobs

# The plugin takes sacct wherever it is installed, and without accounting it then never sees a job end.
__use_yte__: true
__definitions__: [from subprocess import getstatusoutput]
slurm-status-command: ?"squeue" if getstatusoutput("sacct --noheader")[0] else "sacct"
