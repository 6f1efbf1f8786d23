# Installs the package in ~/optimistree-env, for cluster.yaml. Usage: install.sh head|worker
#
# The head builds a wheel, and lists the version of each library that it got. Ray copies both to
# the workers with this folder, so a worker that joins weeks later still matches the head.
set -euo pipefail
cd ~/optimistree-cluster
bin=~/optimistree-env/bin

build_wheel() {
    source=$(mktemp -d)
    trap 'rm -rf "$source"' EXIT
    # Ray's rsync deletes nothing, so a file that left the checkout would be in every later wheel.
    mv ~/optimistree-upload "$source/checkout"
    mkdir ~/optimistree-upload
    "$bin/pip" wheel --quiet --no-deps --wheel-dir "$source/dist" "$source/checkout"
    basename "$source"/dist/*.whl >wheel-name
    mv "$source"/dist/*.whl .
}

# pip would take another build of the same version for the one that it has.
install_wheel() {
    "$bin/pip" install --quiet --no-deps --force-reinstall "./$(<wheel-name)"
    "$bin/pip" install --quiet "$@" "./$(<wheel-name)[cluster]"
}

checksum() {
    cat "$(<wheel-name)" versions.txt | cksum
}

[[ -x $bin/pip ]] || python3 -m venv ~/optimistree-env
if [[ $1 == head ]]; then
    build_wheel
    install_wheel
    "$bin/pip" list --format=freeze --exclude optimistree >versions.txt
# With a shared home, a worker has the head's installation, and must not rewrite it while it runs.
elif ! checksum | cmp --silent - ~/optimistree-env/checksum; then
    install_wheel --constraint versions.txt
fi
checksum >~/optimistree-env/checksum

line='[ -f ~/optimistree-cluster/bashrc ] && source ~/optimistree-cluster/bashrc'
grep -qsxF "$line" ~/.bashrc || printf '\n%s\n' "$line" >>~/.bashrc

echo "boardsize 9" | "$bin/optimistree" gtp >/dev/null # this compiles the kernels
