# shellcheck shell=bash
# What the tests of the tools share, on top of lib.sh.

# shellcheck source=test/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/lib.sh"

out=$workdir/out
err=$workdir/err

# ends STATUS COMMAND...: runs the command into $out and $err. STATUS may be a glob.
ends() {
    local wanted=$1 status
    shift
    "$@" >"$out" 2>"$err"
    status=$?
    cat "$err" "$out"
    [ "$status" -ne 77 ] || exit 77
    # shellcheck disable=SC2053
    [[ $status == $wanted ]] || ! echo "status $status, not $wanted"
}

# once FILE TEXT: exactly one line of FILE has TEXT.
once() {
    [ "$(grep -acF -- "$2" "$1")" -eq 1 ] || ! echo "expected once: $2"
}

# refuses STATUS TEXT COMMAND...: the command ends so, and says TEXT once on standard error.
refuses() {
    ends "$1" "${@:3}" && once "$err" "$2"
}

# counts_up FILE COUNT: FILE holds exactly the 4-byte integers from 0 to COUNT - 1.
counts_up() {
    cmp <(od -An -v -td4 -w4 "$1" | tr -d ' ') <(seq 0 $(($2 - 1)))
}

# fresh_directory: prints the name of a new directory for data files.
fresh_directory() {
    mktemp -d "$scratch/XXXXXX"
}
