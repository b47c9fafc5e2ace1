EXTRA_DIST += test/unit/unit.test

check_PROGRAMS += test/unit/million
test_unit_million_LDADD = ad_oceanfs/libengine.la

if HAVE_CUNIT
check_PROGRAMS += test/unit/unit
test_unit_unit_SOURCES = test/unit/unit.h test/unit/main.c test/unit/model.c test/unit/advice.c \
    test/unit/copy.c test/unit/coverage.c test/unit/domain.c test/unit/hints.c \
    test/unit/independent.c test/unit/layout.c test/unit/plan.c test/unit/text.c
test_unit_unit_LDADD = ad_oceanfs/libengine.la $(CUNIT_LIBS)
endif
