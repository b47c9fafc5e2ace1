CONFIGURE_DEPENDENCIES = $(srcdir)/ad_oceanfs/report/version.h
ACLOCAL_AMFLAGS = -I build-aux/autotools

AM_CPPFLAGS = -I$(srcdir)/ad_oceanfs -D_GNU_SOURCE=
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
AM_LDFLAGS = -pthread
# Unlike AM_CPPFLAGS, this also reaches programs that set flags of their own.
DEFAULT_INCLUDES = $(mpi_includes)

# Each directory's Makefile.mk appends to these.
bin_PROGRAMS =
bin_SCRIPTS =
check_LTLIBRARIES =
check_PROGRAMS =
dist_bin_SCRIPTS =
dist_doc_DATA =
dist_man_MANS =
dist_pkgdata_DATA =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkglibexec_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore README adio autogen.sh doc quickstart \
    build-aux/build-mpich build-aux/cache.sh build-aux/debian-names build-aux/hints-man.awk \
    build-aux/module-file build-aux/spack_repo containers
# Automake packs a manual page only if this build installs it.
EXTRA_DIST += tools/oceanfs-run.1

include ad_oceanfs/Makefile.mk
include preload/Makefile.mk
include tools/Makefile.mk
include tools/info/Makefile.mk
include tools/accept/Makefile.mk
include examples/Makefile.mk
include test/Makefile.mk
include test/unit/Makefile.mk
include test/model/Makefile.mk
include test/mpi/Makefile.mk
include test/tools/Makefile.mk

if WITH_MPICH_SOURCE
mpich_stage = $(abs_builddir)/mpich/stage
mpi_includes = -isystem $(mpich_stage)/include
BUILT_SOURCES += mpich/stage.done

mpich_flags = --with-file-system=oceanfs+ufs+nfs$(SITE_FILE_SYSTEMS) --with-device=ch4:ofi \
    --with-libfabric=$(LIBFABRIC_PREFIX) --with-hwloc=$(HWLOC_PREFIX) \
    --with-datatype-engine=dataloop --disable-cxx --disable-static --disable-maintainer-mode \
    CC='$(CC)'
# These may be how configure found Lustre or GPFS.
mpich_flags += $(if $(SITE_FILE_SYSTEMS),MPICHLIB_CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)')
if HAVE_FORTRAN
mpich_flags += --enable-fortran=all FC='$(MPICH_FC)' FFLAGS='$(LAX_FCFLAGS)' FCFLAGS='$(LAX_FCFLAGS)'
else
mpich_flags += --disable-fortran
endif

mpich/stage.done: FORCE
	@$(srcdir)/build-aux/build-mpich '$(MPICH_SOURCE)' '$(prefix)' $(mpich_flags) $(MPICH_FLAGS)

install-exec-local: mpich/stage.done
	$(MKDIR_P) '$(DESTDIR)$(prefix)'
	cp -dR --remove-destination mpich/image/. '$(DESTDIR)$(prefix)'

distclean-local:
	rm -rf mpich

uninstall-local:
	cd mpich/image && find . ! -type d -printf '$(DESTDIR)$(prefix)/%P\0' | xargs -0 rm -f

module_libdir = $(prefix)/lib
module_usage = This is MPICH with the driver in it. Select files with OCEANFS_FILES='*.nc,*.h5'.
else
uninstall-local: preload/liboceanfs.la
	rm -f '$(copy_for_host)' '$(DESTDIR)$(libdir)/liboceanfs.so.$(VERSION)'

module_libdir = $(libdir)
module_usage = Load that MPI too. Then: mpiexec -n 4 oceanfs-run --files '*.nc,*.h5' ./program
endif

module_file = $(srcdir)/build-aux/module-file
module_arguments = '$(DESTDIR)$(moduledir)/$(PACKAGE)' '$(VERSION)' '$(MPI_NAME)' '$(bindir)'

install-data-local:
	$(module_file) install $(module_arguments) '$(module_libdir)' '$(mandir)' "$(module_usage)"

uninstall-hook:
	$(module_file) uninstall $(module_arguments)

# The manual keeps its place beside the README and the examples, so that its links hold.
dist_doc_DATA += NEWS README.md
manualdir = $(docdir)/doc
manual_DATA = $(wildcard $(srcdir)/doc/*.*)

# doc/hints.md in turn is checked against the driver's table, which a cross build could not run.
man7_MANS = oceanfs-hints.7
CLEANFILES += oceanfs-hints.7
oceanfs-hints.7: doc/hints.md build-aux/hints-man.awk Makefile
	$(AM_V_GEN)docdir='$(docdir)' $(AWK) -f $(srcdir)/build-aux/hints-man.awk \
	    $(srcdir)/doc/hints.md >$@.tmp && mv $@.tmp $@

FORCE:
.PHONY: FORCE
