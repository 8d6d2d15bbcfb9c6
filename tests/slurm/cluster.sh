#!/usr/bin/env bash
# A SLURM cluster of one node in the current folder. Its daemons listen on every interface, so it runs only in
# namespaces of its own: unshare --net --uts --mount --pid --fork --kill-child --mount-proc cluster.sh
set -euo pipefail
if [ $$ != 1 ] || [ -n "$(ip -oneline link show up)" ]; then
  echo "This script must run in namespaces of its own." >&2
  exit 1
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, the look-up of localhost fails
hostname localhost
mkdir -p state spool
mknod gpu0 c 1 3
mknod gpu1 c 1 5
head --bytes 128 /dev/urandom >munge.key
chmod 600 munge.key

echo "Name=gpu Type=a100 File=$PWD/gpu[0-1]" >gres.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$PWD/munge.sock
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
GresTypes=gpu
NodeName=localhost CPUs=16 RealMemory=128000 Gres=gpu:a100:2
PartitionName=other Nodes=localhost Default=YES State=UP
PartitionName=cpu Nodes=localhost State=UP
PartitionName=gpu Nodes=localhost State=UP
END
mount --bind . /etc/slurm # the plugin drops SLURM_CONF before it calls srun

munged --foreground --force --key-file munge.key --socket "$PWD/munge.sock" --pid-file munge.pid --seed-file munge.seed &
until [ -S munge.sock ]; do sleep 0.1; done
slurmctld -D &
slurmd -D -N localhost &
until [ "$(sinfo --noheader --format %t)" = idle ]; do sleep 0.2; done
touch ready
wait
