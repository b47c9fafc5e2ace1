# shellcheck shell=bash
# What minicluster, cephcluster and nfscluster share. Each is called as
#
#   NAME HOSTS COMMAND [ARG...]
#
# and makes the hosts node1..nodeN, each with its own network namespace, host name, /dev/shm and
# file system client. No host has a route out, and everything ends with COMMAND. COMMAND runs on
# node1, with these variables:
#
#   CLUSTER_HOSTS     how many hosts there are
#   CLUSTER_FS        where each of them has the file system mounted
#   CLUSTER_SSH       stands in for ssh: "$CLUSTER_SSH" HOST COMMAND
#   CLUSTER_MPIEXEC   for MPICH: mpiexec $CLUSTER_MPIEXEC -ppn 1 -n 2 ./program "$CLUSTER_FS/file"
set -eu
PATH+=:/usr/sbin:/sbin

# shellcheck source=build-aux/cache.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../build-aux/cache.sh"

net=10.77.0
server=$net.254

# check_arguments LEAST_HOSTS ARG...: shows the comment at the script's head if they are wrong.
check_arguments() {
    [ $# -lt 3 ] || [[ ! $2 =~ ^(0|[1-9][0-9]?)$ ]] || [ "$2" -lt "$1" ] || return 0
    sed -n '1d; /^#/!q; s/^# \?//p' "$0" >&2
    exit 2
}

# unpack_packages DIRECTORY PACKAGE...: unpacks them there, once, and installs only the libraries
# that they need. Installing a server's package would start it, now and at each boot.
unpack_packages() (
    mkdir -p "${1%/*}"
    exec 8>"$1.lock"
    flock 8
    if [ ! -d "$1" ]; then
        echo "Unpacking into $1: ${*:2}"
        rm -rf "$1.new"
        mkdir "$1.new"
        cd "$1.new"
        apt-get download -qq -o "APT::Sandbox::User=$(id -un)" "${@:2}"
        for package in ./*.deb; do
            dpkg-deb --extract "$package" .
            dpkg-deb --field "$package" Depends | tr , '\n' | awk '$1 ~ /^lib/ { print $1 }' >>libraries
            rm "$package"
        done
        mv "$1.new" "$1"
    fi
    mapfile -t libraries < <(sort -u "$1/libraries")
    install_packages "${libraries[@]}"
)

sealed() {
    [ $$ -eq 1 ] && [ -n "${CLUSTER_DIR:-}" ]
}

# seal ARG...: runs the script again as the first process of new namespaces, and exits.
seal() {
    export CLUSTER_DIR
    CLUSTER_DIR=$(mktemp -d)
    trap 'rm -rf "$CLUSTER_DIR"' EXIT
    unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "$@"
    exit
}

start_network() {
    ip link set lo up
    ip link add switch type bridge
    ip addr add $server/24 dev switch
    ip link set switch up
    printf '%s\n' "127.0.0.1 localhost" "$server $(hostname)" >"$CLUSTER_DIR/hosts"
    mount --bind "$CLUSTER_DIR/hosts" /etc/hosts
    cat >"$CLUSTER_SSH" <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
read -r pid <"$CLUSTER_DIR/\$1.pid" && shift &&
    exec nsenter --target "\$pid" --net --uts --mount --wdns="\$PWD" sh -c "\$*"
END
    chmod +x "$CLUSTER_SSH"
}

# start_host NAME NUMBER: its address ends in NUMBER, and its link to the switch is portNUMBER.
start_host() {
    echo "$net.$2 $1" >>"$CLUSTER_DIR/hosts"
    unshare --net --uts --mount sleep infinity &
    echo $! >"$CLUSTER_DIR/$1.pid"
    while [ "$(<"/proc/$!/comm")" != sleep ]; do
        kill -0 $!
        sleep 0.02
    done
    ip link add "port$2" type veth peer name eth0 netns $!
    ip link set "port$2" master switch up
    "$CLUSTER_SSH" "$1" "hostname $1 && ip link set lo up && ip addr add $net.$2/24 dev eth0 &&
        ip link set eth0 up && mount -t tmpfs shm /dev/shm"
}

# quietly COMMAND...: shows its output only if it fails, which ends the script.
quietly() {
    exec 3>&2
    trap 'cat "$CLUSTER_DIR/log" >&3' EXIT
    "$@" >"$CLUSTER_DIR/log" 2>&1 3>&-
    trap - EXIT
    exec 3>&-
}

start_cluster() {
    local host
    mkdir "$CLUSTER_FS"
    start_network
    start_servers
    for host in $(seq "$CLUSTER_HOSTS"); do
        start_host "node$host" "$host"
        mount_on "node$host"
    done
    # The first write waits until the servers are ready.
    "$CLUSTER_SSH" node1 "dd if=/dev/zero of=$CLUSTER_FS/ready bs=1 count=1 conv=fsync &&
        rm $CLUSTER_FS/ready"
}

# run_cluster HOSTS COMMAND...: the calling script defines start_servers, and mount_on HOST.
run_cluster() {
    export CLUSTER_HOSTS=$1 CLUSTER_FS=$CLUSTER_DIR/fs CLUSTER_SSH=$CLUSTER_DIR/on CLUSTER_MPIEXEC
    CLUSTER_MPIEXEC="-launcher ssh -launcher-exec $CLUSTER_SSH -hosts $(seq -s, -f 'node%g' "$1")"
    quietly start_cluster
    nsenter --target "$(<"$CLUSTER_DIR/node1.pid")" --net --uts --mount --wdns="$PWD" "${@:2}"
}
