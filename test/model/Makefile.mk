EXTRA_DIST += test/model/bench.sh test/model/overlap.sh test/model/model.sh test/model/model.test \
    test/model/advice.sh test/model/advice.test test/model/workloads.sh test/model/apps.sh \
    test/model/apps_pnetcdf.c

# Libtool makes a shared object only of a library that has an -rpath.
check_LTLIBRARIES += test/model/model.la
test_model_model_la_SOURCES = test/model/calls.c test/model/storage.c test/model/storage.h \
    test/model/cache.c test/model/cache.h test/support/interpose.h
test_model_model_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -rpath '$(abs_builddir)'
test_model_model_la_LIBADD = -ldl

check_PROGRAMS += test/model/probe
test_model_probe_SOURCES = test/model/probe.c test/model/storage.c test/model/cache.c
# Flags of its own give these copies objects of their own.
test_model_probe_CPPFLAGS = $(AM_CPPFLAGS)

check_PROGRAMS += test/model/workload
test_model_workload_LDADD = test/mpi/libharness.la

apps_programs = test/model/apps
test_model_apps_SOURCES = test/model/apps.c test/model/apps.h test/model/apps_mpiio.c
if HAVE_HDF5
apps_programs += test/model/apps_hdf5
test_model_apps_hdf5_SOURCES = test/model/apps.c test/model/apps_hdf5.c
test_model_apps_hdf5_CPPFLAGS = $(HDF5_CPPFLAGS)
test_model_apps_hdf5_LDADD = $(HDF5_LIBS)
endif
check_PROGRAMS += $(apps_programs)

bench-apps: all
	@$(MAKE) $(AM_MAKEFLAGS) test/model/model.la $(apps_programs)
	@$(test_environment) $(srcdir)/test/model/apps.sh

# The head of bench.sh lists the variables that choose what is run.
bench-storage: all
	@$(MAKE) $(AM_MAKEFLAGS) test/model/model.la
	@$(test_environment) $(srcdir)/test/model/bench.sh

bench-overlap: all
	@$(MAKE) $(AM_MAKEFLAGS) test/model/model.la
	@$(test_environment) $(srcdir)/test/model/overlap.sh

bench-advice: all
	@$(MAKE) $(AM_MAKEFLAGS) test/model/model.la test/model/workload
	@$(test_environment) $(srcdir)/test/model/advice.sh

.PHONY: bench-advice bench-apps bench-storage bench-overlap
