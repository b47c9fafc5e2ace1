if WITH_PRELOAD
lib_LTLIBRARIES += preload/liboceanfs.la
endif
preload_liboceanfs_la_SOURCES = $(engine_sources) preload/face.h preload/calls.c preload/errors.c \
    preload/handle.c \
    preload/host.c preload/open.c preload/progress.c preload/wait.c
preload_liboceanfs_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition
preload_liboceanfs_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -export-symbols-regex '^P?MPI_'
preload_liboceanfs_la_LIBADD = -ldl
