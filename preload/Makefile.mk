if WITH_PRELOAD
lib_LTLIBRARIES += preload/liboceanfs.la
endif
preload_liboceanfs_la_SOURCES = $(engine_sources) preload/face.h preload/calls.c preload/errors.c \
    preload/force.c preload/handle.c preload/host.c preload/open.c preload/profilers.c \
    preload/progress.c preload/wait.c preload/communication.c preload/communication.h \
    preload/meeting.c preload/netcdf.c preload/restart.c preload/spawn.c preload/threads.c
# The engine's own waits go straight to the host; see wait.c.
preload_liboceanfs_la_CPPFLAGS = $(AM_CPPFLAGS) -DPMPI_Test=face_test -DPMPI_Testall=face_testall \
    -DPMPI_Wait=face_wait
preload_liboceanfs_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition
preload_liboceanfs_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
    -export-symbols-regex '^(P?MPI[IX]?|o?mpi|ncmpi)_'
preload_liboceanfs_la_LIBADD = -ldl

# Builds for several MPIs may share a prefix. Each leaves a copy that is named after its MPI's
# library, where the one that was installed last finds it; see host.c.
if WITH_PRELOAD
host_library = $(shell $(OBJDUMP) -p preload/.libs/liboceanfs.so | \
    awk '$$1 == "NEEDED" && $$2 ~ /^libmpi(ch|_abi)?[.]so/ { print $$2; exit }')
copy_for_host = $(DESTDIR)$(pkglibdir)/for-$(or $(host_library),other)

# The file is named after the release. Its interface is MPI's, so the soname stays, and programs that
# are linked to it need no rebuilding.
install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && mv -f liboceanfs.so.0.0.0 liboceanfs.so.$(VERSION) && \
	    ln -sf liboceanfs.so.$(VERSION) liboceanfs.so.0 && ln -sf liboceanfs.so.$(VERSION) liboceanfs.so
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) preload/.libs/liboceanfs.so '$(copy_for_host)'
endif
