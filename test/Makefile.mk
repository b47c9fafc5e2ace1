EXTRA_DIST += test/run test/support/lib.sh test/support/yield.c test/support/project.sh \
    test/support/arm.sh test/support/cluster.sh test/support/cephcluster test/support/minicluster \
    test/support/nfscluster test/support/lustrecluster test/support/machine.sh test/support/nap.c \
    test/support/late.c \
    test/cluster test/extra test/package test/suites

test_environment = TEST_BUILDDIR='$(abs_builddir)' TEST_MPICC='$(MPICC)' TEST_MPIEXEC='$(MPIEXEC)' \
    HDF5_CPPFLAGS='$(HDF5_CPPFLAGS)' HDF5_LIBS='$(HDF5_LIBS)'
if HAVE_FORTRAN
test_environment += TEST_MPIFC='$(MPIFC)'
endif
if WITH_PRELOAD
test_environment += TEST_PRELOAD='$(abs_builddir)/preload/.libs/liboceanfs.so'
endif

check-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_LTLIBRARIES) $(check_PROGRAMS)

# `make check ONLY='mpi tools/bench'` runs a directory of test/, or one script in it.
check-local: $(check_LTLIBRARIES) $(check_PROGRAMS)
	@$(test_environment) $(srcdir)/test/run $(ONLY)

check-long:
	@TEST_LONG=1 $(MAKE) $(AM_MAKEFLAGS) check

# Each test/extra/NAME.test has the target check-NAME.
extra_checks = $(patsubst $(srcdir)/test/extra/%.test,check-%,$(wildcard $(srcdir)/test/extra/*.test))
$(extra_checks):
	@$(MAKE) $(AM_MAKEFLAGS) check ONLY=extra/$(@:check-%=%)

.PHONY: check-long check-programs $(extra_checks)
