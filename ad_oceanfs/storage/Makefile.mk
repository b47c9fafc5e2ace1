storage_sources = \
    ad_oceanfs/storage/beegfs.c ad_oceanfs/storage/beegfs.h \
    ad_oceanfs/storage/buffer.c ad_oceanfs/storage/buffer.h \
    ad_oceanfs/storage/ceph.c ad_oceanfs/storage/ceph.h \
    ad_oceanfs/storage/client.c ad_oceanfs/storage/client.h \
    ad_oceanfs/storage/create.c ad_oceanfs/storage/create.h \
    ad_oceanfs/storage/depth.c ad_oceanfs/storage/depth.h \
    ad_oceanfs/storage/filesystem.c ad_oceanfs/storage/filesystem.h \
    ad_oceanfs/storage/flusher.c ad_oceanfs/storage/flusher.h \
    ad_oceanfs/storage/independent.c ad_oceanfs/storage/independent.h \
    ad_oceanfs/storage/io.c ad_oceanfs/storage/io.h \
    ad_oceanfs/storage/lock.c ad_oceanfs/storage/lock.h \
    ad_oceanfs/storage/lookup.c ad_oceanfs/storage/lookup.h \
    ad_oceanfs/storage/lustre.c ad_oceanfs/storage/lustre.h \
    ad_oceanfs/storage/lustre_layout.c ad_oceanfs/storage/lustre_layout.h \
    ad_oceanfs/storage/mounts.c ad_oceanfs/storage/mounts.h \
    ad_oceanfs/storage/new_file.c ad_oceanfs/storage/new_file.h \
    ad_oceanfs/storage/path.c ad_oceanfs/storage/path.h \
    ad_oceanfs/storage/policy.h \
    ad_oceanfs/storage/queue.c ad_oceanfs/storage/queue.h \
    ad_oceanfs/storage/sieve.c ad_oceanfs/storage/sieve.h \
    ad_oceanfs/storage/store.c ad_oceanfs/storage/store.h \
    ad_oceanfs/storage/stripes.h \
    ad_oceanfs/storage/striping.c ad_oceanfs/storage/striping.h \
    ad_oceanfs/storage/view_read.c ad_oceanfs/storage/view_read.h
