#!/bin/bash
# Runs a command on a Ray cluster that is made of a Slurm job's nodes, and lasts as long as it does:
#     sbatch --nodes=4 --cpus-per-task=32 cluster/slurm.sh optimistree bench cluster --address auto
# Activate the package's environment first. docs/clusters.md has the rest.
#SBATCH --job-name=optimistree --ntasks-per-node=1 --no-kill
set -euo pipefail
(($#)) || { echo "usage: sbatch [OPTIONS] slurm.sh COMMAND..." >&2; exit 2; }

# Ray listens on every interface. Only this job knows the token, and no file or argument holds it.
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN
RAY_AUTH_TOKEN=$(python3 -c 'import secrets; print(secrets.token_hex(32))')
export RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0 # or Slurm kills Ray before it has cleaned up
unset RAY_ADDRESS

# Other jobs may run Ray on the same machine. So each port is one that the system finds free (0),
# and only our own process is stopped: `ray stop` would stop theirs too.
run_ray() {
    folder=$1
    shift
    trap 'trap "" TERM; kill $! 2>/dev/null && wait $! || true; rm -rf "$folder"' EXIT
    ray start --block --temp-dir="$folder" --disable-usage-stats --object-store-memory=200000000 \
        --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0 "$@" >/dev/null &
    wait $!
}

run_worker() {
    echo "boardsize 9" | optimistree gtp >/dev/null # this compiles the kernels
    run_ray "$(mktemp -dt rayXXXXXX)" --address="$RAY_ADDRESS" --num-cpus="$SLURM_CPUS_ON_NODE"
}

# Without this file in its home, the head would query cloud metadata addresses. With usage
# statistics off, it still sends one report to say so, here to nowhere.
run_head() {
    echo "{}" >"$1/ray_bootstrap_config.yaml"
    export PYTHONUSERBASE=${PYTHONUSERBASE:-~/.local} HOME=$1 RAY_USAGE_STATS_REPORT_URL=nowhere
    export AUTOSCALER_METRIC_PORT=0 DASHBOARD_METRIC_PORT=0
    # With grpc installed, Ray starts a server for Ray Client, which does not take 0 for its port.
    free_port='import grpc, socket; print(socket.create_server(("", 0)).getsockname()[1])'
    port=$(python3 -c "$free_port" 2>/dev/null) || true
    run_ray "$1" --head --port=0 --num-cpus=0 --include-dashboard=false \
        ${port:+--ray-client-server-port=$port}
}

clean_up() {
    set +e
    # Sent to srun, the signal would have the workers killed before they can remove their folders.
    [[ $workers ]] && scancel --signal=TERM "$SLURM_JOB_ID" 2>/dev/null && wait "$workers"
    kill $(jobs -p) 2>/dev/null
    wait
}

folder=$(mktemp -dt rayXXXXXX) workers=
trap clean_up EXIT
run_head "$folder" &
until [[ -s $folder/ray_current_cluster ]]; do
    kill -0 $! 2>/dev/null || { echo "error: Ray's head did not start" >&2; exit 1; }
    sleep 0.2
done
export RAY_ADDRESS=$(<"$folder/ray_current_cluster")

export -f run_ray run_worker
srun --whole --cpu-bind=none --no-kill --wait=0 bash -c run_worker &
workers=$!
optimistree status --nodes $((SLURM_JOB_NUM_NODES + 1)) >&2 # the head is a node with no cores
"$@"
