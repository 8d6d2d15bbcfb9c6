# Snakemake reads this for every run, and prefers it to --profile: keep cores and resources out of it.

# An output is whole or absent and a job keeps its progress, so starting an interrupted job again is always safe.
rerun-incomplete: true
# Not `code` and `software-env`: an edited rule or a new pin must not crop and decode everything again.
rerun-triggers: [mtime, params, input]
scheduler: greedy
