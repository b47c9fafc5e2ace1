# shellcheck shell=bash
# What every .test script sources: `check`, `skip`, `mpi_run`, and the variables set below.
# Each result is one line that begins "ok - ", "FAIL - " or "skip - ", and the script's exit
# status says whether all passed.
#
# `make check` describes the build through the environment. To run a script by hand:
#
#   TEST_BUILDDIR=build TEST_MPI=/opt/mpich test/mpi/views.test
#
#   TEST_BUILDDIR   top of the build tree (default: the current directory)
#   TEST_MPI        prefix of the MPI under test (default: the MPICH in the build tree)
#   TEST_MPICC, TEST_MPIEXEC   its two commands, where they are not in TEST_MPI/bin
#   TEST_MPIFC      its Fortran compiler, if it has one
#   TEST_LIBDIR     where the ranks look for libraries first (default: TEST_MPI/lib)
#   TEST_PRELOAD    path of liboceanfs, to test that face
#   TEST_SCRATCH    a directory on the file system under test (default: TMPDIR)
#   TEST_LONG       1 for the longer runs
#   TEST_TIMEOUT    seconds that one mpi_run may take

srcdir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
builddir=$(cd "${TEST_BUILDDIR:-.}" && pwd) || exit
mpicc=${TEST_MPICC:-${TEST_MPI:-$builddir/mpich/stage}/bin/mpicc}
mpiexec=${TEST_MPIEXEC:-${TEST_MPI:-$builddir/mpich/stage}/bin/mpiexec}
mpifc=${TEST_MPIFC:-}
long=${TEST_LONG:-0}
face=${TEST_PRELOAD:+preload}
face=${face:-adio}
mpi_version=$("$mpiexec" --version 2>&1)
case $mpi_version in
*Intel*) mpi_kind=intel ;;
*OpenRTE* | *"Open MPI"*) mpi_kind=openmpi ;;
*) mpi_kind=mpich ;;
esac

# Programs in the build tree name the installed MPICH, which may be older or absent.
libdir=${TEST_LIBDIR:-${TEST_MPI:-$builddir/mpich/stage}/lib}
[ ! -d "$libdir" ] || export LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# libfabric's PSM libraries would take over the crash signals, and drop files in the directory.
export IPATH_NO_BACKTRACE=1 HFI_NO_BACKTRACE=1

# UCX would reroute mmap past the tests that make it fail.
export UCX_MEM_EVENTS=no

# Programs and logs go to $workdir, which is always local; data files go to $scratch.
workdir=$(mktemp -d) || exit
scratch=$(mktemp -d "${TEST_SCRATCH:-${TMPDIR:-/tmp}}/oceanfs-test.XXXXXX") || exit
export srcdir builddir mpicc mpifc mpiexec long face mpi_kind workdir scratch

finish_script() {
    local status=$?
    [ ! -e "$workdir/.failed" ] || status=1
    rm -rf "$workdir" "$scratch"
    exit "$status"
}
trap finish_script EXIT

# skip TITLE REASON
skip() {
    printf 'skip - %s: %s\n' "$1" "$2"
}

# check TITLE COMMAND...
# The command runs in a subshell. Status 77 is a skip, and the last line of output its reason.
check() {
    local title=$1 log status
    shift
    log=$(mktemp "$workdir/.log.XXXXXX")
    ("$@") >"$log" 2>&1 </dev/null
    status=$?
    case $status in
    0) printf 'ok - %s\n' "$title" ;;
    77) skip "$title" "$(tail -n 1 "$log")" ;;
    *)
        printf 'FAIL - %s (status %d)\n' "$title" "$status"
        tail -n 60 "$log" | sed 's/^/    /'
        : >"$workdir/.failed"
        ;;
    esac
    rm -f "$log"
}

# relay LABEL COMMAND...: passes on the results of a command that ends in test/run, under a label.
relay() {
    local label=$1 status
    shift
    "$@" 2>&1 </dev/null | tee "$workdir/.relay" | sed -uE -e '/^(failed: |[0-9]+ (passed,|skipped)|$)/d' \
        -e "s/^(ok -|FAIL -|skip -|==) /&$label: /"
    status=${PIPESTATUS[0]}
    [ "$status" -ne 0 ] || return 0
    : >"$workdir/.failed"
    grep -aq '^FAIL - ' "$workdir/.relay" || printf 'FAIL - %s (status %d)\n' "$label" "$status"
}

# host_list RANKS NODES: a host for each rank, as TEST_PLACEMENT asks. Under "uneven" the last
# host takes all the ranks that remain after each of the others has one.
host_list() {
    local rank host hosts=()
    for ((rank = 0; rank < $1; rank++)); do
        case ${TEST_PLACEMENT:-uneven} in
        round-robin) host=$((rank % $2)) ;;
        *) host=$((rank < $2 ? rank : $2 - 1)) ;;
        esac
        hosts+=("node$((host + 1))")
    done
    (IFS=, && echo "${hosts[*]}")
}

# Adds to the caller's `launch` array what places RANKS ranks on NODES nodes (empty: anywhere).
place_ranks() {
    local ranks=$1 nodes=$2
    if [ -n "${CLUSTER_HOSTS:-}" ]; then
        nodes=${nodes:-$CLUSTER_HOSTS}
        launch+=(-launcher ssh -launcher-exec "$CLUSTER_SSH" -genv FI_PROVIDER "${FI_PROVIDER:-tcp}")
        launch+=(-hosts "$(host_list "$ranks" $((nodes < CLUSTER_HOSTS ? nodes : CLUSTER_HOSTS)))")
        return
    fi
    case $mpi_kind in
    mpich)
        launch+=(-genv FI_PROVIDER "${FI_PROVIDER:-tcp}" -genv FI_TCP_IFACE lo)
        launch+=(-genv FI_SOCKETS_IFACE lo -genv UCX_TLS "self,sm")
        launch+=(-genv MPIR_CVAR_NUM_CLIQUES "${nodes:-1}")
        return
        ;;
    openmpi)
        launch+=(--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1)
        launch+=(--mca btl "self,vader" --mca osc sm)
        # Version 5's launcher refuses to start with only the loopback interface.
        [[ $mpi_version != *') 4.'* ]] || launch+=(--mca oob_tcp_if_include lo)
        launch+=(--mca mpi_yield_when_idle 1 --mca btl_vader_single_copy_mechanism none)
        ;;
    intel)
        launch+=(-launcher fork -hosts 127.0.0.1 -genv I_MPI_PIN off -genv FI_TCP_IFACE lo)
        launch+=(-genv I_MPI_THREAD_YIELD 1 -genv I_MPI_SPIN_COUNT 1)
        ;;
    esac
    if [ "${nodes:-1}" -gt 1 ]; then
        echo "$mpi_kind cannot treat one machine as several nodes"
        return 77
    fi
}

# mpi_run [--nodes N] RANKS PROGRAM [ARG...]
# Exported variables reach the ranks, and so does $EXTRA_PRELOAD, as part of their LD_PRELOAD.
# Each rank is started by the command in the array `container`, if the caller has set one.
container=()
mpi_run() {
    local nodes='' ranks launch=("$mpiexec") yield='' preload status
    if [ "$1" = --nodes ]; then
        nodes=$2
        shift 2
    fi
    ranks=$1
    shift
    place_ranks "$ranks" "$nodes" || return
    if [ "$ranks" -gt 1 ] && [ "$mpi_kind" != openmpi ]; then
        yield=$workdir/yield.so
        [ -e "$yield" ] || cc -O2 -shared -fPIC -o "$yield" "$srcdir/test/support/yield.c" || return
    fi
    # A sanitizer's runtime has to be loaded before everything else.
    preload="${TEST_SANITIZER:-} ${EXTRA_PRELOAD:-} ${TEST_PRELOAD:-} $yield"
    timeout --kill-after=5 "${TEST_TIMEOUT:-$((long ? 1800 : 300))}" \
        "${launch[@]}" -n "$ranks" "${container[@]}" env LD_PRELOAD="$preload" "$@" </dev/null
    status=$?
    [ "$status" -ne 124 ] || echo "mpi_run: $1 ran out of time" >&2
    return "$status"
}
