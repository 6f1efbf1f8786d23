# The first process of a Slurm node, in new mount, PID and UTS namespaces. It runs Slurm's daemons
# until its standard input closes. Usage: slurm_node.sh NAME FOLDER DAEMON...
set -euo pipefail
name=$1 folder=$2
shift 2

hostname "$name"
mount -t tmpfs -o mode=755 run /run
mkdir /run/munge /run/slurmd /run/slurmctld /run/tmp
mount --bind "$folder/hosts" /etc/hosts
munged --force --key-file="$folder/munge.key" --log-file=/run/munge/log --seed-file=/run/munge/seed
for daemon; do "$daemon"; done
echo ready
cat # meanwhile bash reaps orphans, as init would
