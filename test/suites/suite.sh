# shellcheck shell=bash
# Runs other projects' test programs, unchanged, through the driver.

# shellcheck source=test/support/project.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/project.sh"

budgets=(disable)
[ "$long" = 0 ] || budgets+=(enable 2K)

# compile PROGRAM ARG...
compile() {
    "$mpicc" -w -I"$workdir" -o "$workdir/$1" "${@:2}"
}

# through_driver VERDICT RANKS PROGRAM [ARG...]
# Passes if the program ends well, prints a line that matches VERDICT, and the driver reported a
# file of its own. Each program starts in an empty directory. It runs once for each of $budgets, which
# write-behind and read-ahead get. With those it runs on two nodes, where the MPI library can pretend.
through_driver() {
    local budget nodes
    for budget in "${budgets[@]}"; do
        echo "write-behind and read-ahead: $budget"
        nodes=()
        [ "$budget" = disable ] || [ "$mpi_kind" != mpich ] || nodes=(--nodes 2)
        OCEANFS_WRITE_BEHIND=$budget OCEANFS_READ_AHEAD=$budget run_once "$@" || return
    done
}

run_once() {
    local verdict=$1 ranks=$2 program=$workdir/$3
    shift 3
    mkdir "$scratch/run" && cd "$scratch/run" || return
    rm -f "$program.json"
    ROMIO_FSTYPE_FORCE=oceanfs: OCEANFS_REPORT=json OCEANFS_REPORT_FILE=$program.json \
        mpi_run "${nodes[@]}" "$ranks" "$program" "$@" >"$program.out" 2>&1
    local status=$?
    cd "$scratch" && rm -rf run
    cat "$program.out"
    [ "$status" -eq 0 ] || return 1
    grep -qE "$verdict" "$program.out" || { echo "no line matches '$verdict'" && return 1; }
    [ -s "$program.json" ] || { echo "the driver closed no file" && return 1; }
}

# with_memory GIB COMMAND...: for programs too large for the short run or for this machine.
with_memory() {
    [ "$long" = 1 ] || { echo "needs $1 GiB; make check-long runs it" && return 77; }
    [ "$(awk '/^MemAvailable/ { print int($2 / 1048576) }' /proc/meminfo)" -ge "$1" ] ||
        { echo "needs $1 GiB of free memory" && return 77; }
    "${@:2}"
}
