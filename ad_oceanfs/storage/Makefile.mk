storage_sources = \
    ad_oceanfs/storage/buffer.c ad_oceanfs/storage/buffer.h \
    ad_oceanfs/storage/create.c ad_oceanfs/storage/create.h \
    ad_oceanfs/storage/depth.c ad_oceanfs/storage/depth.h \
    ad_oceanfs/storage/directory.c ad_oceanfs/storage/directory.h \
    ad_oceanfs/storage/first_writes.c ad_oceanfs/storage/first_writes.h \
    ad_oceanfs/storage/fs/beegfs.c \
    ad_oceanfs/storage/fs/ceph.c \
    ad_oceanfs/storage/fs/lustre.c \
    ad_oceanfs/storage/fs/lustre_client.c ad_oceanfs/storage/fs/lustre_client.h \
    ad_oceanfs/storage/fs/lustre_layout.c ad_oceanfs/storage/fs/lustre_layout.h \
    ad_oceanfs/storage/fs/new_file.c ad_oceanfs/storage/fs/new_file.h \
    ad_oceanfs/storage/fs/oceanfs.c ad_oceanfs/storage/fs/oceanfs.h \
    ad_oceanfs/storage/fs/stripes.h \
    ad_oceanfs/storage/fs/striping.c ad_oceanfs/storage/fs/striping.h \
    ad_oceanfs/storage/fs/table.c ad_oceanfs/storage/fs/table.h \
    ad_oceanfs/storage/independent.c ad_oceanfs/storage/independent.h \
    ad_oceanfs/storage/io.c ad_oceanfs/storage/io.h \
    ad_oceanfs/storage/lock.c ad_oceanfs/storage/lock.h \
    ad_oceanfs/storage/lookup.c ad_oceanfs/storage/lookup.h \
    ad_oceanfs/storage/mapping.c ad_oceanfs/storage/mapping.h \
    ad_oceanfs/storage/path.c ad_oceanfs/storage/path.h \
    ad_oceanfs/storage/pieces.c ad_oceanfs/storage/pieces.h \
    ad_oceanfs/storage/pointer_file.c ad_oceanfs/storage/pointer_file.h \
    ad_oceanfs/storage/policy.h \
    ad_oceanfs/storage/prefetch.c ad_oceanfs/storage/prefetch.h \
    ad_oceanfs/storage/queue.c ad_oceanfs/storage/queue.h \
    ad_oceanfs/storage/store.c ad_oceanfs/storage/store.h \
    ad_oceanfs/storage/view_read.c ad_oceanfs/storage/view_read.h
