# shellcheck shell=bash
# For the tests on emulated aarch64: Debian's arm64 packages, the cross-build, and the cases.

# shellcheck source=test/mpi/cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/../mpi/cases.sh"
# shellcheck source=test/support/project.sh
. "$(dirname "${BASH_SOURCE[0]}")/project.sh"

target=aarch64-linux-gnu build=$workdir/arm

# make_sysroot PACKAGE...: unpacks MPICH, CUnit and these into $sysroot, once. apt gets its own
# state, so the machine's packages and architectures stay as they are.
# shellcheck disable=SC2154 # the caller sets it
make_sysroot() (
    mkdir -p "${sysroot%/*}" && exec 8>"$sysroot.lock" && flock 8 || exit
    [ ! -d "$sysroot" ] || exit 0
    mkdir -p "$workdir"/apt/{lists,archives}/partial && cd "$workdir/apt" && : >status || exit
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::Status=$PWD/status" -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update && "${apt[@]}" download libmpich-dev &&
        "${apt[@]}" install --download-only --no-install-recommends libmpich12 libcunit1-dev "$@" || exit
    rm -rf "$sysroot.new"
    for package in ./*.deb archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot.new" || exit
    done
    mv "$sysroot.new" "$sysroot"
)

write_script() {
    printf '#!/bin/bash\n%s\n' "$2" >"$workdir/$1" && chmod +x "$workdir/$1"
}

# The program "machine" checks that it runs on Arm, with pages of the size that it is given.
cross_build() {
    local libraries=$sysroot/usr/lib/$target:$sysroot/lib/$target
    write_script mpicc "exec $target-gcc -isystem ${sysroot@Q}/usr/include/$target/mpich \
        -idirafter ${sysroot@Q}/usr/include \"\$@\" -L${sysroot@Q}/usr/lib/$target \
        -Wl,-rpath-link,${libraries@Q} -lmpich" &&
        PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$target/pkgconfig PKG_CONFIG_SYSROOT_DIR=$sysroot \
            build_preload arm --host=$target --disable-{fortran,dependency-tracking} \
            MPICC="$workdir/mpicc" CFLAGS=-O2 &&
        $target-gcc -O2 -shared -fPIC -o "$workdir/yield.so" "$srcdir/test/support/yield.c" &&
        $target-gcc -o "$workdir/machine" -x c - <<'END'
#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    return CHAR_MIN < 0 || LDBL_MANT_DIG != 113 || sysconf(_SC_PAGESIZE) != atol(argv[argc - 1]);
}
END
}

# unit_tests COMMAND: it starts each program.
unit_tests() {
    local program
    for program in util layout storage hints twophase report striping; do
        TMPDIR=$scratch relay "$variant" timeout "${TEST_TIMEOUT:-300}" "$@" "$build/test/unit/$program"
    done
}

mpi_tests() {
    local programs=$build/test/mpi mpiexec=mpiexec.mpich mpi_kind=mpich
    local -x TEST_PRELOAD=$build/preload/.libs/liboceanfs.so TEST_FACE=preload
    cases 2 external32
    cases 2 flat
    cases 3/2 pointers shared_records ordered
    cases 3/3 routes ragged_edges ragged_pieces series
    TEST_THREADS=1 cases 2 nonblocking many_pending progress_while_blocked
    TEST_TRIALS=20 cases 3 random small
    TEST_TRIALS=20 cases 4/2 random small
    OCEANFS_DIRECT_IO=true TEST_TRIALS=1 variant="$variant, direct I/O" cases 3/2 random mebibytes
}
