EXTRA_DIST += test/unit/unit.test

## Each layer's suites. NAME.c defines NAME_tests, and naming the file here is all that it needs.
util_suites = test/unit/pages.c test/unit/text.c
layout_suites = test/unit/copy.c test/unit/coverage.c test/unit/layout.c test/unit/merge.c
storage_suites = test/unit/independent.c test/unit/path.c test/unit/prefetch.c test/unit/queue.c \
    test/unit/store.c
hints_suites = test/unit/hints.c
twophase_suites = test/unit/arena.c test/unit/domain.c test/unit/handover.c test/unit/plan.c
collective_suites = test/unit/route.c
report_suites = test/unit/advice.c

## Each layer with those below it. These share libengine's objects, so nothing is compiled again.
check_LTLIBRARIES += test/unit/libutil.la test/unit/liblayout.la test/unit/libstorage.la \
    test/unit/libhints.la test/unit/libtwophase.la test/unit/libcollective.la \
    test/unit/libreport.la
test_unit_libutil_la_SOURCES = $(util_sources)
test_unit_liblayout_la_SOURCES = $(test_unit_libutil_la_SOURCES) $(layout_sources) $(op_sources)
test_unit_libstorage_la_SOURCES = $(test_unit_liblayout_la_SOURCES) $(storage_sources)
test_unit_libhints_la_SOURCES = $(test_unit_libstorage_la_SOURCES) $(hints_sources)
test_unit_libtwophase_la_SOURCES = $(test_unit_libhints_la_SOURCES) $(comm_sources) \
    $(twophase_sources)
test_unit_libcollective_la_SOURCES = $(test_unit_libtwophase_la_SOURCES) $(coherence_sources) \
    $(collective_sources)
test_unit_libreport_la_SOURCES = $(test_unit_libtwophase_la_SOURCES) $(report_sources)

## Links even the files that no test calls, so that an upward call from any of them fails. The layers
## that use MPI go without it, and give their tests only the files that need none.
whole_layer = -Wl,--whole-archive,$(@D)/.libs/lib$(@F).a,--no-whole-archive
suites_in = -DSUITES='$(patsubst test/unit/%.c,SUITE(%),$(1))'

unit_programs = test/unit/million
test_unit_million_LDADD = test/unit/libtwophase.la

if HAVE_CUNIT
check_LTLIBRARIES += test/unit/libunit.la
test_unit_libunit_la_SOURCES = test/unit/unit.c test/unit/unit.h test/unit/model.c
test_unit_libunit_la_LIBADD = $(CUNIT_LIBS)

unit_programs += test/unit/util
test_unit_util_SOURCES = test/unit/main.c $(util_suites)
test_unit_util_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(util_suites))
test_unit_util_LDADD = test/unit/libunit.la test/unit/libutil.la
test_unit_util_LDFLAGS = $(AM_LDFLAGS) $(whole_layer)

unit_programs += test/unit/layout
test_unit_layout_SOURCES = test/unit/main.c $(layout_suites)
test_unit_layout_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(layout_suites))
test_unit_layout_LDADD = test/unit/libunit.la test/unit/liblayout.la
test_unit_layout_LDFLAGS = $(AM_LDFLAGS) $(whole_layer)

unit_programs += test/unit/storage
test_unit_storage_SOURCES = test/unit/main.c $(storage_suites)
test_unit_storage_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(storage_suites))
test_unit_storage_LDADD = test/unit/libunit.la test/unit/libstorage.la
test_unit_storage_LDFLAGS = $(AM_LDFLAGS) $(whole_layer)

unit_programs += test/unit/hints
test_unit_hints_SOURCES = test/unit/main.c $(hints_suites)
test_unit_hints_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(hints_suites))
test_unit_hints_LDADD = test/unit/libunit.la test/unit/libhints.la
test_unit_hints_LDFLAGS = $(AM_LDFLAGS) $(whole_layer)

unit_programs += test/unit/twophase
test_unit_twophase_SOURCES = test/unit/main.c $(twophase_suites)
test_unit_twophase_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(twophase_suites))
test_unit_twophase_LDADD = test/unit/libunit.la test/unit/libtwophase.la

unit_programs += test/unit/collective
test_unit_collective_SOURCES = test/unit/main.c $(collective_suites)
test_unit_collective_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(collective_suites))
test_unit_collective_LDADD = test/unit/libunit.la test/unit/libcollective.la

unit_programs += test/unit/report
test_unit_report_SOURCES = test/unit/main.c $(report_suites)
test_unit_report_CPPFLAGS = $(AM_CPPFLAGS) $(call suites_in,$(report_suites))
test_unit_report_LDADD = test/unit/libunit.la test/unit/libreport.la

## Or a main.c that was compiled earlier would leave a new suite out.
unit_mains = $(filter %main.$(OBJEXT),$(foreach layer,$(layers),$(test_unit_$(layer)_OBJECTS)))
$(unit_mains): Makefile

## A program of its own, since the stand-in takes over calls of the C library.
unit_programs += test/unit/striping
test_unit_striping_SOURCES = test/unit/striping.c $(test_support_striped_la_SOURCES)
test_unit_striping_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/test/support
test_unit_striping_LDADD = test/unit/libunit.la test/unit/libstorage.la -ldl
endif

check_PROGRAMS += $(unit_programs)
unit-programs: $(unit_programs)
.PHONY: unit-programs

# Libtool makes a shared object only of a library that has an -rpath.
check_LTLIBRARIES += test/support/striped.la
test_support_striped_la_SOURCES = test/support/striped.c test/support/striped.h \
    test/support/interpose.h
test_support_striped_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -rpath '$(abs_builddir)'
test_support_striped_la_LIBADD = -ldl
