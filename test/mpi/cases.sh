# shellcheck shell=bash
# What the scripts in this directory share. harness.h describes the programs they run.

# shellcheck source=test/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

programs=$builddir/test/mpi
export TEST_FACE=$face TEST_LONG=$long

# The driver's settings come from the tests alone.
unset "${!OCEANFS@}" ROMIO_HINTS ROMIO_FSTYPE_FORCE NASMPIO_GROUP_LOCK

# launch RANKS[/NODES] PROGRAM [ARG...]
launch() {
    local ranks=${1%/*} nodes=() program=$2
    [[ $1 != */* ]] || nodes=(--nodes "${1#*/}")
    shift 2
    mpi_run "${nodes[@]}" "$ranks" "$programs/$program" "$@"
}

# run_cases RANKS[/NODES] PROGRAM [CASE...]
# Runs the cases in a directory of their own, which they must leave empty. It is a skip if they all
# skip.
run_cases() {
    local directory
    directory=$(mktemp -d "$scratch/cases.XXXXXX") || return
    launch "$1" "$2" "$directory" "${@:3}" | tee "$workdir/cases.out"
    local status=${PIPESTATUS[0]}
    [ "$status" -eq 0 ] || return "$status"
    grep -qE '^(ok|skip) ' "$workdir/cases.out" || return
    rmdir "$directory" || ! ls -A "$directory" || return
    grep -q '^ok ' "$workdir/cases.out" || { echo "every case was skipped" && return 77; }
}

# cases RANKS[/NODES] PROGRAM [CASE...]
# One result for the launch, and one for each case that it skipped. $variant adds to the title.
cases() {
    local title="${*:2}${variant:+, $variant}, ranks ${1/\//, nodes }" line
    : >"$workdir/cases.out"
    check "$title" run_cases "$@"
    while IFS= read -r line; do
        skip "$title, ${line%%: *}" "${line#*: }"
    done < <(sed -n 's/^skip //p' "$workdir/cases.out")
}

# on_layouts PROGRAM "QUICK LAYOUTS" "MORE FOR THE LONG RUN"
on_layouts() {
    local layout layouts=$2
    [ "$long" = 0 ] || layouts+=" ${3:-}"
    for layout in $layouts; do
        cases "$layout" "$1"
    done
}

# job RANKS[/NODES] ARG...
# Runs job.c, which must succeed. Its two streams are shown, and kept in $out and $err.
out=$workdir/job.out err=$workdir/job.err
job() {
    launch "$1" job "${@:2}" >"$out" 2>"$err"
    local status=$?
    cat "$err" "$out"
    return "$status"
}

# printed LINE...: the last job printed exactly these lines.
printed() {
    diff <(printf '%s\n' "$@") "$out"
}

# warned COUNT [TEXT...]: the driver printed so many lines, and each text is in one of them.
warned() {
    local text
    [ "$(grep -c '^oceanfs: ' "$err")" -eq "$1" ] || { echo "want $1 warnings" && return 1; }
    for text in "${@:2}"; do
        grep -qF -- "$text" "$err" || { echo "no warning has: $text" && return 1; }
    done
}

# A file name that no earlier check has used.
fresh() {
    mktemp -u "$scratch/XXXXXXXX"
}
