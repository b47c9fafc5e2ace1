# shellcheck shell=bash
# For tests that build, pack or install the project itself, or need other projects' packages.

# shellcheck source=test/support/lib.sh
declare -F check >/dev/null || . "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=build-aux/cache.sh
. "$srcdir/build-aux/cache.sh"

unset MAKEFLAGS MAKELEVEL MFLAGS

# configured NAME: the value that configure gave to a variable in the build under test.
configured() {
    echo "@$1@" | (cd "$builddir" && ./config.status --file=-)
}

# Runs a command with nothing in its environment that leads back to the build under test.
afresh() {
    env -u LD_LIBRARY_PATH -u HDF5_CPPFLAGS -u HDF5_LIBS -u TEST_MPI -u TEST_MPIFC -u TEST_PRELOAD "$@"
}

# snapshot DIR: one line for each thing in it, which any write would change.
snapshot() {
    find "$1" -printf '%P %y %m %s %T@\n' | sort
}

# unpack_release DIR: what `make dist` packs. Scripts that run side by side take turns.
unpack_release() {
    mkdir -p "$1" && flock 7 && make -s -C "$builddir" dist &&
        tar -C "$1" --strip-components=1 -xf "$builddir/ad_oceanfs-$(configured VERSION).tar.gz"
} 7<"$builddir/config.status"

# build_preload NAME CONFIGURE-ARG...: builds liboceanfs, the tools and the tests in $workdir/NAME.
build_preload() {
    local name=$1
    shift
    [ -d "$workdir/release" ] || unpack_release "$workdir/release" || return
    mkdir "$workdir/$name" && cd "$workdir/$name" &&
        afresh ../release/configure --quiet --enable-werror "$@" &&
        afresh make -s -j"$(nproc)" check-programs
}

# check_preload NAME AREAS [VARIABLE=VALUE...]: runs those tests in that build.
check_preload() {
    relay "$1" afresh "${@:3}" make -s -C "$workdir/$1" check ONLY="$2"
}

# use_source PACKAGE: sets $source to Debian's source of it, or ends the script.
use_source() {
    if ! command -v apt-get >/dev/null; then
        skip "$1's tests" "they come from a Debian source package"
        exit
    fi
    # shellcheck disable=SC2034 # for the caller
    source=$(debian_source "$1" 2>"$workdir/apt.log") || { cat "$workdir/apt.log" && exit 1; }
}

# conda_prefix NAME PACKAGE...: prints the directory of a conda-forge environment, made once.
conda_prefix() {
    local prefix=$cache/conda/$1
    if [ ! -e "$prefix/.complete" ]; then
        micromamba create -qy -p "$prefix" --override-channels -c conda-forge "${@:2}" >&2 &&
            touch "$prefix/.complete" || return
    fi
    echo "$prefix"
}

# Sets $pnetcdf_flags for conda-forge's library alone, away from its own MPI. It names MPICH's C++
# and Fortran libraries, which C programs never call, so empty ones stand in.
use_pnetcdf() {
    local library name
    library=$(conda_prefix pnetcdf 'libpnetcdf=1.14.*=mpi_mpich*') &&
        cp -a "$library"/lib/lib{pnetcdf,stdc++,gfortran,quadmath,gcc_s}.so.* "$library/include/pnetcdf.h" "$workdir" || return
    for name in cxx fort; do
        cc -shared -o "$workdir/libmpi$name.so.12" -x c /dev/null || return
    done
    # shellcheck disable=SC2034 # for the caller
    pnetcdf_flags=(-I"$workdir" "$workdir"/libpnetcdf.so.? -lm "-Wl,--allow-shlib-undefined,-rpath,$workdir")
}
