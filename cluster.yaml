# A Ray cluster on your own machines. Fill in the four lines marked EDIT, then, in this folder:
#     make setup && .venv/bin/ray up cluster.yaml
# Each machine needs ssh, sudo without a password, rsync, nftables, and Python 3.11 or later with
# venv. The Python version must be the same on all. docs/clusters.md has the rest.
cluster_name: optimistree

provider:
  type: external
  module: optimistree.workers.ray.provider.Machines
  head_ip: 192.0.2.10  # EDIT
  worker_ips: [192.0.2.11, 192.0.2.12]  # EDIT

# Ray demands these two of an external provider. This one starts every machine in `worker_ips`.
max_workers: 0
setup_commands: []

auth:
  ssh_user: ubuntu  # EDIT
  # The head gets a copy, to set up the workers. So make a key for this cluster, with no passphrase.
  ssh_private_key: ~/.ssh/optimistree  # EDIT

# `ray up` copies ~/.ray/auth_token to every machine, and makes one if there is none.
auth_mode: token

# These go to the head, and from there to the workers, with whatever the head has added to them.
file_mounts:
  ~/optimistree-cluster: cluster
  ~/optimistree-upload: .
rsync_exclude: [.git, .venv, /build, __pycache__, "*.egg-info", ".*_cache"]

head_setup_commands:
  - bash ~/optimistree-cluster/install.sh head

worker_setup_commands:
  - bash ~/optimistree-cluster/install.sh worker

head_start_ray_commands:
  # `ray up --restart-only` uploads a changed checkout too, and no later `ray up` would install it.
  - test ! -e ~/optimistree-upload/pyproject.toml || bash ~/optimistree-cluster/install.sh head
  - ~/optimistree-env/bin/ray stop
  # Ray removes no logs, and makes a folder of them at each start. The last one is kept.
  - &old_logs >-
    find /tmp/ray -maxdepth 1 -name 'session_2*' ! -samefile /tmp/ray/session_latest/
    -exec rm -rf {} + 2>/dev/null || true
  # Ray listens on every interface, so its ports are closed to all but the cluster's own machines.
  # A reboot drops the rule, and only the start commands are sure to run again.
  - python3 ~/optimistree-cluster/head.py members > ~/optimistree-cluster/members
  - &firewall |
    echo "
      table inet optimistree
      delete table inet optimistree
      table inet optimistree {
        chain input {
          type filter hook input priority 0;
          iif lo accept
          ip saddr { $(cat ~/optimistree-cluster/members) } accept
          tcp dport { 6379, 10000-19999 } drop
        }
      }" | sudo -n nft -f -
  # Every port is pinned inside the range that the rule covers. Workers take 10002 to 19899.
  # A node's address is the one that ssh reached it at: Ray might pick one that the rule shuts out.
  # With usage statistics off, Ray still sends one report to say so, here to a port of its own.
  # The dashboard, which takes jobs, is on loopback: `ray dashboard cluster.yaml` forwards it.
  # Version 2 of the autoscaler counts the head as a worker, and then loses track of it, so it
  # starts too few workers.
  - >-
    RAY_enable_autoscaler_v2=0 AUTOSCALER_METRIC_PORT=19907 DASHBOARD_METRIC_PORT=19908
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:19999 RAY_ROTATION_MAX_BYTES=20000000
    ~/optimistree-env/bin/ray start --head --port=6379 --disable-usage-stats
    --dashboard-host=127.0.0.1
    --node-ip-address=$(echo $SSH_CONNECTION | cut -d' ' -f3)
    --max-worker-port=19899 --node-manager-port=19901 --object-manager-port=19902
    --runtime-env-agent-port=19903 --dashboard-agent-listen-port=19904
    --dashboard-agent-grpc-port=19905 --metrics-export-port=19906
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ~/optimistree-env/bin/ray stop
  - *old_logs
  - *firewall
  - >-
    RAY_ROTATION_MAX_BYTES=20000000
    ~/optimistree-env/bin/ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
    --node-ip-address=$(echo $SSH_CONNECTION | cut -d' ' -f3)
    --max-worker-port=19899 --node-manager-port=19901 --object-manager-port=19902
    --runtime-env-agent-port=19903 --dashboard-agent-listen-port=19904
    --dashboard-agent-grpc-port=19905 --metrics-export-port=19906
