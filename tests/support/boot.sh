# The first process of a test machine, in new mount, PID and UTS namespaces. It runs sshd until
# its standard input closes. Only HOME outlives it. Usage: boot.sh NAME USER HOME WHEELS
set -euo pipefail
name=$1 user=$2 home=$3 wheels=$4

mount -t tmpfs -o mode=755 run /run
mkdir /run/etc /run/work /run/sshd /run/home /run/wheels
mount --bind "$home" /run/home
mount --bind -o ro "$wheels" /run/wheels
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work etc /etc
for folder in /tmp /dev/shm; do mount -t tmpfs scratch $folder; done
for folder in /home /var/log; do mount -t tmpfs -o mode=755 scratch $folder; done
mkdir "/home/$user"
mount --bind /run/home "/home/$user"

hostname "$name"
rm -f /etc/hosts /etc/resolv.conf /etc/profile.d/* /etc/ssh/ssh_host_*
printf '127.0.0.1 localhost\n127.0.1.1 %s\n' "$name" >/etc/hosts
useradd --no-create-home --shell /bin/bash --password '*' "$user"
chown -R "$user:" "/home/$user"
echo "$user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/test
nft flush ruleset

ssh-keygen -q -t ed25519 -N '' -f /run/host_key
/usr/sbin/sshd -f /dev/null -h /run/host_key -o PasswordAuthentication=no
echo ready
cat # meanwhile bash reaps orphans, as init would
