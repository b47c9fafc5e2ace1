## The acceptance run, and the tests' cases between hosts as a program for it.
bin_SCRIPTS += tools/oceanfs-accept
dist_man_MANS += tools/oceanfs-accept.1
CLEANFILES += tools/oceanfs-accept
EXTRA_DIST += tools/accept/oceanfs-accept.in

pkglibexec_PROGRAMS += tools/oceanfs-consistency
tools_oceanfs_consistency_SOURCES = test/mpi/hosts.c test/mpi/expect.c test/mpi/harness.c \
    test/mpi/slots.c test/mpi/ways.c
# Flags of its own give it objects of its own, apart from the tests' library.
tools_oceanfs_consistency_CPPFLAGS = $(AM_CPPFLAGS)

if WITH_PRELOAD
accept_face = preloaded
accept_mpiexec = $(MPIEXEC)
else
accept_face = built in
accept_mpiexec = $(prefix)/bin/mpiexec
endif

tools/oceanfs-accept: tools/accept/oceanfs-accept.in Makefile
	$(AM_V_GEN)$(MKDIR_P) tools && \
	sed -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]MPI_NAME@|$(MPI_NAME)|' \
	    -e 's|[@]face@|$(accept_face)|' -e 's|[@]mpiexec@|$(subst &,\&,$(accept_mpiexec))|' \
	    -e 's|[@]pkglibexecdir@|$(subst &,\&,$(pkglibexecdir))|' \
	    $(srcdir)/tools/accept/oceanfs-accept.in >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@
