# shellcheck shell=bash
# For the scripts that start a cluster. What they run inside it is in this directory.

# shellcheck source=test/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

# needs TITLE NEED...: ends the script with a skip unless this machine meets each need.
needs() {
    local need reason=
    [ "$mpi_kind" = mpich ] || reason="only MPICH's launcher is set up to reach the hosts"
    for need in "${@:2}"; do
        case $need in
        root) [ "$(id -u)" -eq 0 ] || reason="making the hosts needs root" ;;
        moosefs) command -v mfsmount >/dev/null || reason="MooseFS is not installed" ;;
        debian) command -v apt-get >/dev/null || reason="the servers come from Debian's packages" ;;
        lustre) [ -n "${LUSTRE:-}" ] || reason="LUSTRE=DIR is not set; see test/support/lustrecluster" ;;
        amd64) [ "$(uname -m)" = x86_64 ] || reason="the emulated machine runs only amd64 programs" ;;
        esac
    done
    [ -z "$reason" ] || { skip "$1" "$reason" && exit; }
}

# inside LABEL CLUSTER HOSTS SCRIPT...: runs test scripts there, with their files on its file system.
inside() {
    # shellcheck disable=SC2016 # the shell on the first host expands these
    relay "$1" env TEST_TIMEOUT="${TEST_TIMEOUT:-900}" "$srcdir/test/support/$2" "$3" \
        sh -c 'TEST_SCRATCH=${CLUSTER_FS:-} "$@"' sh "$srcdir/test/run" "${@:4}"
}
