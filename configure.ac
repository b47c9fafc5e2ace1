AC_PREREQ([2.69])
AC_INIT([ad_oceanfs], m4_esyscmd_s([sed -n 's/^#define OFS_VERSION "\(.*\)"/\1/p' ad_oceanfs/report/version.h]))
AC_CONFIG_SRCDIR([build-aux/build-mpich])
AC_CONFIG_AUX_DIR([build-aux/autotools])
AC_CONFIG_MACRO_DIR([build-aux/autotools])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects nostdinc tar-ustar
    -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

AC_ARG_WITH([mpich-source],
    [AS_HELP_STRING([--with-mpich-source=DIR],
        [build a private copy of the MPICH in DIR, with the driver in it])],
    [], [with_mpich_source=no])
AC_ARG_WITH([moduledir],
    [AS_HELP_STRING([--with-moduledir=DIR],
        [install the module file under DIR @<:@default: DATADIR/modulefiles@:>@])],
    [AS_CASE([$withval], [/* | '$'*], [], [AC_MSG_ERROR([--with-moduledir needs an absolute path])])],
    [with_moduledir='${datadir}/modulefiles'])
AC_SUBST([moduledir], [$with_moduledir])
AC_ARG_ENABLE([fortran],
    [AS_HELP_STRING([--enable-fortran],
        [build MPICH's Fortran bindings and the Fortran example @<:@default: no with
         --with-mpich-source, otherwise if the MPI has mpi_f08@:>@])],
    [], [enable_fortran=auto])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings in our own C errors])])
AC_ARG_VAR([MPICH_FLAGS], [more arguments for MPICH's configure; they override ours])
AC_ARG_VAR([MPICC], [C compiler of an installed MPI, to build liboceanfs for])
AC_ARG_VAR([MPI_NAME], [the MPI in the module's name @<:@default: such as openmpi-4.1.4@:>@])
AC_ARG_VAR([MPIEXEC], [that MPI's launcher @<:@default: named like MPICC@:>@])
AC_ARG_VAR([MPIFC], [that MPI's Fortran compiler @<:@default: named like MPICC@:>@])
AC_ARG_VAR([HDF5_CPPFLAGS], [preprocessor flags for a parallel HDF5 @<:@default: Debian's@:>@])
AC_ARG_VAR([HDF5_LIBS], [linker flags for that HDF5])

PKG_PROG_PKG_CONFIG

# One build makes one face: the driver inside MPICH, or liboceanfs beside an installed MPI.
AS_IF([test "$with_mpich_source" != no], [
    AS_IF([test ! -d "$with_mpich_source/src/mpi/romio"],
        [AC_MSG_ERROR([--with-mpich-source: '$with_mpich_source' has no src/mpi/romio, so it is not MPICH's source])])
    MPICH_SOURCE=$(cd "$with_mpich_source" && pwd -P)
    MPICC='$(mpich_stage)/bin/mpicc'
    MPIEXEC='$(mpich_stage)/bin/mpiexec'
    MPIFC='$(mpich_stage)/bin/mpifort'
], [test -n "$MPICC"], [
    mpicc_path=$(command -v "$MPICC") || AC_MSG_ERROR([MPICC: cannot find '$MPICC'])
    CC=$MPICC
    : "${MPIEXEC:=$(echo "$mpicc_path" | sed -n 's,mpi[[^/.]]*\([[^/]]*\)$,mpiexec\1,p')}"
    : "${MPIFC:=$(echo "$mpicc_path" | sed -n 's,mpi[[^/.]]*\([[^/]]*\)$,mpif90\1,p')}"
    # Cray's compiler is plain cc, and these go with it.
    : "${MPIEXEC:=srun}" "${MPIFC:=ftn}"
], [
    AC_MSG_ERROR([give --with-mpich-source=DIR to build MPICH with the driver in it,
or MPICC=mpicc to build liboceanfs for an MPI that is already installed])
])
AC_SUBST([MPICH_SOURCE])
AM_CONDITIONAL([WITH_MPICH_SOURCE], [test -n "$MPICH_SOURCE"])
AM_CONDITIONAL([WITH_PRELOAD], [test -z "$MPICH_SOURCE"])

AC_PROG_CC
AC_PROG_CPP
AM_PROG_AR
LT_INIT([disable-static])
WARNING_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

hdf5_package=hdf5-mpich
SITE_FILE_SYSTEMS=
AS_IF([test -n "$MPICH_SOURCE"], [
    PKG_CHECK_EXISTS([libfabric hwloc], [],
        [AC_MSG_ERROR([MPICH needs libfabric and hwloc (Debian: libfabric-dev, libhwloc-dev)])])
    # MPICH links all that libfabric's pkg-config file names, and finds a gap only at the very end.
    AC_MSG_CHECKING([whether libfabric and its providers' libraries link])
    saved_LIBS=$LIBS
    LIBS=$($PKG_CONFIG --static --libs libfabric)
    AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [AC_MSG_RESULT([yes])],
        [AC_MSG_FAILURE([one of these needs its development package: $LIBS])])
    LIBS=$saved_LIBS
    AC_SUBST([LIBFABRIC_PREFIX], [$($PKG_CONFIG --variable=prefix libfabric)])
    AC_SUBST([HWLOC_PREFIX], [$($PKG_CONFIG --variable=prefix hwloc)])

    # ROMIO's configure stops if a driver that it is asked for lacks its header or library.
    AC_CHECK_HEADERS([linux/lustre/lustre_user.h lustre/lustre_user.h],
        [SITE_FILE_SYSTEMS=+lustre; break], [], [AC_INCLUDES_DEFAULT])
    AC_CHECK_HEADER([gpfs.h],
        [AC_CHECK_LIB([gpfs], [gpfs_fcntl], [SITE_FILE_SYSTEMS=$SITE_FILE_SYSTEMS+gpfs])])
    AC_SUBST([SITE_FILE_SYSTEMS])
    AC_MSG_NOTICE([ROMIO will have the drivers oceanfs+ufs+nfs$SITE_FILE_SYSTEMS])
], [
    AC_CHECK_FUNC([MPI_File_open], [], [AC_MSG_FAILURE([$MPICC cannot link an MPI-IO program])])
    # These are MPI 5's, but some libraries have them earlier.
    AC_CHECK_DECLS([MPI_File_toint], [], [], [[#include <mpi.h>]])
    AC_CHECK_DECL([OPEN_MPI], [hdf5_package=hdf5-openmpi], [], [[#include <mpi.h>]])
    # A library that was built for one MPI's own ABI does not link with the standard one.
    AC_CHECK_DECL([MPI_ABI_VERSION], [hdf5_package=hdf5-mpi-abi], [], [[#include <mpi.h>]])
])

# MPICH's derivatives define its version too, so it comes last.
AC_MSG_CHECKING([for the name of the MPI])
AS_IF([test -n "$MPI_NAME"], [], [test -n "$MPICH_SOURCE"], [
    MPI_NAME=mpich-$(sed -n 's/^[[^#]]*MPICH_VERSION_m4., *.\([[0-9a-z.]]*\).*/\1/p' \
        "$MPICH_SOURCE/maint/version.m4")-builtin
], [
    AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <mpi.h>
#if defined MPI_ABI_VERSION
ofs_name "mpi-abi-" MPI_ABI_VERSION
#elif defined OPEN_MPI
ofs_name "openmpi-" OMPI_MAJOR_VERSION "." OMPI_MINOR_VERSION "." OMPI_RELEASE_VERSION
#elif defined I_MPI_VERSION
ofs_name "intelmpi-" I_MPI_VERSION
#elif defined CRAY_MPICH_VERSION
ofs_name "cray-mpich-" CRAY_MPICH_VERSION
#elif defined MVAPICH2_VERSION
ofs_name "mvapich2-" MVAPICH2_VERSION
#elif defined MVAPICH_VERSION
ofs_name "mvapich-" MVAPICH_VERSION
#elif defined MPICH_VERSION
ofs_name "mpich-" MPICH_VERSION
#else
ofs_name "mpi"
#endif]])], [MPI_NAME=$(sed -n '/^#/d; /^ofs_name/,$ { s/^ofs_name//; p; }' conftest.i | tr -d '" \n')])
])
AC_MSG_RESULT([$MPI_NAME])
AS_CASE([$MPI_NAME], ['' | *[[!A-Za-z0-9._-]]*],
    [AC_MSG_ERROR([MPI_NAME may have only letters, digits, '.', '_' and '-', not '$MPI_NAME'])])

# MPICH's own mpifort does not exist yet, so a plain compiler stands in for it here.
AS_IF([test -z "$MPICH_SOURCE"], [FC=$MPIFC], [test "$enable_fortran" != yes], [enable_fortran=no])
AC_PROG_FC
AS_IF([test "$enable_fortran" != no], [
    AC_LANG_PUSH([Fortran])
    AC_MSG_CHECKING([whether ${FC:-a Fortran compiler} works])
    statement='use mpi_f08'
    test -z "$MPICH_SOURCE" || statement='implicit none'
    AC_LINK_IFELSE([AC_LANG_PROGRAM([], [      $statement])], [fortran_works=yes], [fortran_works=no])
    AC_MSG_RESULT([$fortran_works])
    AC_LANG_POP([Fortran])
    AS_IF([test "$enable_fortran,$fortran_works" = yes,no],
        [AC_MSG_FAILURE([--enable-fortran needs a Fortran compiler (Debian: gfortran)])])
    enable_fortran=$fortran_works
])
# MPICH 4.0's configure stops unless gfortran lets one routine take buffers of several types.
AS_IF([test "$ac_cv_fc_compiler_gnu" = yes], [AC_SUBST([LAX_FCFLAGS], [-fallow-argument-mismatch])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$enable_fortran" = yes])

# Debian's shared HDF5 names Debian's own MPI library, so take the static one, which links to any.
AC_MSG_CHECKING([for parallel HDF5])
AS_IF([test -z "$HDF5_LIBS" && $PKG_CONFIG --exists $hdf5_package], [
    hdf5_flags="$PKG_CONFIG $hdf5_package"
    hdf5_dir=$($hdf5_flags --libs-only-L | sed 's/^-L//; s/ .*//')
    HDF5_CPPFLAGS=$($hdf5_flags --cflags-only-I | sed 's/^-I/-isystem /; s/ -I.*//')
    HDF5_LIBS="$hdf5_dir/libhdf5.a $(sed -n 's/.*Extra libraries: //p' "$hdf5_dir/libhdf5.settings")"
])
AC_MSG_RESULT([${HDF5_LIBS:-no}])
AM_CONDITIONAL([HAVE_HDF5], [test -n "$HDF5_LIBS"])

PKG_CHECK_MODULES([CUNIT], [cunit], [have_cunit=yes], [have_cunit=no])
AM_CONDITIONAL([HAVE_CUNIT], [test "$have_cunit" = yes])

# Programs link with the MPICH in the build tree, and name the installed one for run time.
AS_IF([test -n "$MPICH_SOURCE"], [
    LIBS="$LIBS"' -L$(mpich_stage)/lib -lmpi -Wl,--enable-new-dtags,-rpath,$(prefix)/lib'
    AC_SUBST([MPICH_FC], [$FC])
    FC=$MPIFC
])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
