noinst_LTLIBRARIES += tools/bench/libbench.la
tools_bench_libbench_la_SOURCES = \
    tools/bench/command.c tools/bench/command.h \
    tools/bench/content.c tools/bench/content.h \
    tools/bench/driver.c tools/bench/driver.h \
    tools/bench/job.c tools/bench/job.h \
    tools/bench/memory.c tools/bench/memory.h \
    tools/bench/pattern.c tools/bench/pattern.h \
    tools/bench/scratch.c tools/bench/scratch.h \
    tools/bench/series.c tools/bench/series.h \
    tools/bench/trial.c tools/bench/trial.h

bin_PROGRAMS += tools/oceanfs-bench
tools_oceanfs_bench_SOURCES = tools/bench/main.c \
    tools/bench/options.c tools/bench/options.h \
    tools/bench/report.c tools/bench/report.h
tools_oceanfs_bench_LDADD = tools/bench/libbench.la
dist_pkgdata_DATA += tools/bench/sweep.gnuplot

bin_PROGRAMS += tools/oceanfs-demo
tools_oceanfs_demo_SOURCES = tools/oceanfs-demo.c ad_oceanfs/twophase/domain.c
# Flags of its own give this copy of domain.c an object of its own.
tools_oceanfs_demo_CPPFLAGS = $(AM_CPPFLAGS)
tools_oceanfs_demo_LDADD = tools/bench/libbench.la

if HAVE_HDF5
noinst_PROGRAMS += tools/hdf5-bench
tools_hdf5_bench_SOURCES = tools/hdf5-bench.c
tools_hdf5_bench_CPPFLAGS = $(HDF5_CPPFLAGS)
tools_hdf5_bench_LDADD = tools/bench/libbench.la $(HDF5_LIBS)
endif

dist_man_MANS += tools/oceanfs-bench.1 tools/oceanfs-demo.1
EXTRA_DIST += tools/oceanfs-run.in

bin_SCRIPTS += tools/oceanfs-report
dist_man_MANS += tools/oceanfs-report.1
EXTRA_DIST += tools/report/oceanfs-report.in
CLEANFILES += tools/oceanfs-report

tools/oceanfs-report: tools/report/oceanfs-report.in Makefile
	$(AM_V_GEN)$(MKDIR_P) tools && \
	sed -e 's|[@]VERSION@|$(VERSION)|' $(srcdir)/tools/report/oceanfs-report.in >$@.tmp && \
	chmod +x $@.tmp && mv $@.tmp $@

if WITH_PRELOAD
bin_SCRIPTS += tools/oceanfs-run
dist_man_MANS += tools/oceanfs-run.1
CLEANFILES += tools/oceanfs-run

tools/oceanfs-run: tools/oceanfs-run.in Makefile
	$(AM_V_GEN)$(MKDIR_P) tools && \
	sed -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]libdir@|$(subst &,\&,$(libdir))|' \
	    $(srcdir)/tools/oceanfs-run.in >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@
endif
