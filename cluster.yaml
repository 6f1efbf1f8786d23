# A Ray cluster on your own machines. Fill in the four lines marked EDIT, then, in this folder:
#     ray up cluster.yaml
# Each machine needs ssh, sudo without a password, rsync, nftables, and Python 3.11 or later with
# venv. The Python version must be the same on all. docs/clusters.md has the rest.
cluster_name: optimistree

provider:
  type: local
  head_ip: 192.0.2.10  # EDIT
  worker_ips: [192.0.2.11, 192.0.2.12]  # EDIT

auth:
  ssh_user: ubuntu  # EDIT

# `ray up` copies ~/.ray/auth_token to every machine, and makes one if there is none.
auth_mode: token

file_mounts:
  ~/optimistree: .
rsync_exclude: ["**/.git", "**/.venv", "**/build", "**/__pycache__"]

# Ray listens on every interface, so its ports are closed to all but the cluster's own machines.
initialization_commands:
  - |
    MEMBERS="192.0.2.10, 192.0.2.11, 192.0.2.12"  # EDIT: the head and all workers
    echo "
      table inet optimistree
      delete table inet optimistree
      table inet optimistree {
        chain input {
          type filter hook input priority 0;
          iif lo accept
          ip saddr { $MEMBERS } accept
          tcp dport { 6379, 10000-19999 } drop
        }
      }" | sudo nft -f -

setup_commands:
  - python3 -m venv ~/optimistree-env
  - ~/optimistree-env/bin/pip install --quiet ~/optimistree
  - echo "boardsize 9" | ~/optimistree-env/bin/optimistree gtp  # this compiles the kernels

# Every port is pinned inside the range that the firewall covers. Workers take 10002 to 19899.
# With usage statistics off, Ray still sends one report to say so, here to a port of its own.
head_start_ray_commands:
  - ~/optimistree-env/bin/ray stop
  - >-
    AUTOSCALER_METRIC_PORT=19907 DASHBOARD_METRIC_PORT=19908
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:19999
    ~/optimistree-env/bin/ray start --head --port=6379 --disable-usage-stats
    --include-dashboard=false
    --max-worker-port=19899 --node-manager-port=19901 --object-manager-port=19902
    --runtime-env-agent-port=19903 --dashboard-agent-listen-port=19904
    --dashboard-agent-grpc-port=19905 --metrics-export-port=19906
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ~/optimistree-env/bin/ray stop
  - >-
    ~/optimistree-env/bin/ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
    --max-worker-port=19899 --node-manager-port=19901 --object-manager-port=19902
    --runtime-env-agent-port=19903 --dashboard-agent-listen-port=19904
    --dashboard-agent-grpc-port=19905 --metrics-export-port=19906
