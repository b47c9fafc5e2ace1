EXTRA_DIST += test/mpi/background.test test/mpi/growth.test test/mpi/routes.test test/mpi/staging.test
EXTRA_DIST += test/mpi/cases.sh test/mpi/client.test test/mpi/errors.test test/mpi/faults.test \
    test/mpi/hdf5.test test/mpi/hints.test test/mpi/interface.test test/mpi/random.test \
    test/mpi/report.test test/mpi/reported.test test/mpi/scale.test test/mpi/selection.test \
    test/mpi/overlap.test test/mpi/safety.test test/mpi/sharing.test test/mpi/striping.test

check_LTLIBRARIES += test/mpi/libharness.la
test_mpi_libharness_la_SOURCES = \
    test/mpi/expect.c test/mpi/expect.h \
    test/mpi/harness.c test/mpi/harness.h \
    test/mpi/slots.c test/mpi/slots.h \
    test/mpi/typemap.c test/mpi/typemap.h \
    test/mpi/ways.c test/mpi/ways.h

check_PROGRAMS += test/mpi/hosts test/mpi/servers
test_mpi_hosts_LDADD = test/mpi/libharness.la
test_mpi_servers_LDADD = test/mpi/libharness.la

check_PROGRAMS += test/mpi/errors test/mpi/external32 test/mpi/job test/mpi/large test/mpi/names \
    test/mpi/nonblocking test/mpi/pointers test/mpi/random test/mpi/reported test/mpi/sequences \
    test/mpi/datarep test/mpi/device test/mpi/growth test/mpi/mistakes test/mpi/routes \
    test/mpi/scarcity test/mpi/threads
test_mpi_datarep_LDADD = test/mpi/libharness.la
test_mpi_device_LDADD = test/mpi/libharness.la -ldl
test_mpi_device_LDFLAGS = $(AM_LDFLAGS) -export-dynamic
test_mpi_mistakes_LDADD = test/mpi/libharness.la
test_mpi_scarcity_LDADD = test/mpi/libharness.la
test_mpi_growth_LDADD = test/mpi/libharness.la
test_mpi_routes_LDADD = test/mpi/libharness.la
test_mpi_errors_LDADD = test/mpi/libharness.la
test_mpi_external32_LDADD = test/mpi/libharness.la
test_mpi_job_LDADD = test/mpi/libharness.la
test_mpi_large_LDADD = test/mpi/libharness.la
test_mpi_names_LDADD = test/mpi/libharness.la
test_mpi_nonblocking_LDADD = test/mpi/libharness.la
test_mpi_pointers_LDADD = test/mpi/libharness.la
test_mpi_random_LDADD = test/mpi/libharness.la
test_mpi_reported_LDADD = test/mpi/libharness.la
test_mpi_sequences_LDADD = test/mpi/libharness.la
test_mpi_threads_LDADD = test/mpi/libharness.la

EXTRA_DIST += test/mpi/guest.test
check_PROGRAMS += test/mpi/guest
test_mpi_guest_LDADD = test/mpi/libharness.la -ldl

# The linker exports the spy's functions because the C library has others of the same names.
spy_sources = test/mpi/spy.c test/mpi/spy.h test/support/interpose.h
check_PROGRAMS += test/mpi/client test/mpi/faults test/mpi/files test/mpi/flat test/mpi/scale \
    test/mpi/background test/mpi/memory test/mpi/overlap test/mpi/safety test/mpi/sharing
test_mpi_background_SOURCES = test/mpi/background.c $(spy_sources)
test_mpi_background_LDADD = test/mpi/libharness.la -ldl
test_mpi_client_SOURCES = test/mpi/client.c $(spy_sources)
test_mpi_client_LDADD = test/mpi/libharness.la -ldl
test_mpi_faults_SOURCES = test/mpi/faults.c $(spy_sources)
test_mpi_faults_LDADD = test/mpi/libharness.la -ldl
test_mpi_files_SOURCES = test/mpi/files.c $(spy_sources)
test_mpi_files_LDADD = test/mpi/libharness.la -ldl
test_mpi_flat_SOURCES = test/mpi/flat.c $(spy_sources)
test_mpi_flat_LDADD = test/mpi/libharness.la -ldl
test_mpi_memory_SOURCES = test/mpi/memory.c $(spy_sources)
test_mpi_memory_LDADD = test/mpi/libharness.la -ldl
test_mpi_sharing_SOURCES = test/mpi/sharing.c $(spy_sources)
test_mpi_sharing_LDADD = test/mpi/libharness.la -ldl
test_mpi_overlap_SOURCES = test/mpi/overlap.c $(spy_sources)
test_mpi_overlap_LDADD = test/mpi/libharness.la -ldl
test_mpi_safety_SOURCES = test/mpi/safety.c $(spy_sources)
test_mpi_safety_LDADD = test/mpi/libharness.la -ldl
test_mpi_scale_SOURCES = test/mpi/scale.c $(spy_sources)
test_mpi_scale_LDADD = test/mpi/libharness.la -ldl

if HAVE_HDF5
check_PROGRAMS += test/mpi/hdf5
test_mpi_hdf5_CPPFLAGS = $(HDF5_CPPFLAGS)
test_mpi_hdf5_LDADD = test/mpi/libharness.la $(HDF5_LIBS)
endif

# Libtool makes a shared object only of a library that has an -rpath.
check_LTLIBRARIES += test/support/standin.la
test_support_standin_la_SOURCES = test/support/standin.c test/support/standin.h \
    test/support/interpose.h
test_support_standin_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -rpath '$(abs_builddir)'
test_support_standin_la_LIBADD = -ldl
