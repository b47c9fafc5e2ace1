## The engine's layers, from the lowest up. A layer includes only those before it.
layers = util layout storage hints host datatype comm twophase report file

util_sources = \
    ad_oceanfs/util/arith.h \
    ad_oceanfs/util/bulk.c ad_oceanfs/util/bulk.h \
    ad_oceanfs/util/error.c ad_oceanfs/util/error.h \
    ad_oceanfs/util/notice.c ad_oceanfs/util/notice.h \
    ad_oceanfs/util/parse.c ad_oceanfs/util/parse.h \
    ad_oceanfs/util/scratch.h \
    ad_oceanfs/util/stats.c ad_oceanfs/util/stats.h \
    ad_oceanfs/util/text.c ad_oceanfs/util/text.h \
    ad_oceanfs/util/thread.h

layout_sources = \
    ad_oceanfs/layout/copy.c ad_oceanfs/layout/copy.h \
    ad_oceanfs/layout/coverage.c ad_oceanfs/layout/coverage.h \
    ad_oceanfs/layout/layout.c ad_oceanfs/layout/layout.h \
    ad_oceanfs/layout/merge.c ad_oceanfs/layout/merge.h \
    ad_oceanfs/layout/pattern.c ad_oceanfs/layout/pattern.h \
    ad_oceanfs/layout/walk.c ad_oceanfs/layout/walk.h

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

hints_sources = \
    ad_oceanfs/hints/config_list.c ad_oceanfs/hints/config_list.h \
    ad_oceanfs/hints/environment.c ad_oceanfs/hints/environment.h \
    ad_oceanfs/hints/hints.c ad_oceanfs/hints/hints.h

host_sources = \
    ad_oceanfs/host/collectives.h \
    ad_oceanfs/host/error_class.c ad_oceanfs/host/error_class.h \
    ad_oceanfs/host/finalize.c ad_oceanfs/host/finalize.h \
    ad_oceanfs/host/hdf5.c ad_oceanfs/host/hdf5.h \
    ad_oceanfs/host/host.h \
    ad_oceanfs/host/warn.c ad_oceanfs/host/warn.h

datatype_sources = \
    ad_oceanfs/datatype/contents.c ad_oceanfs/datatype/contents.h \
    ad_oceanfs/datatype/converter.c ad_oceanfs/datatype/converter.h \
    ad_oceanfs/datatype/datatype.c ad_oceanfs/datatype/datatype.h \
    ad_oceanfs/datatype/external32.c ad_oceanfs/datatype/external32.h \
    ad_oceanfs/datatype/memo.c ad_oceanfs/datatype/memo.h

comm_sources = \
    ad_oceanfs/comm/allreduce.c ad_oceanfs/comm/allreduce.h \
    ad_oceanfs/comm/background.c ad_oceanfs/comm/background.h \
    ad_oceanfs/comm/exposure.c ad_oceanfs/comm/exposure.h \
    ad_oceanfs/comm/operand.h \
    ad_oceanfs/comm/placement.c ad_oceanfs/comm/placement.h \
    ad_oceanfs/comm/pool.c ad_oceanfs/comm/pool.h \
    ad_oceanfs/comm/roster.c ad_oceanfs/comm/roster.h \
    ad_oceanfs/comm/segment.c ad_oceanfs/comm/segment.h \
    ad_oceanfs/comm/topology.c ad_oceanfs/comm/topology.h \
    ad_oceanfs/comm/wait.c ad_oceanfs/comm/wait.h

twophase_sources = \
    ad_oceanfs/twophase/aggregator.c ad_oceanfs/twophase/aggregator.h \
    ad_oceanfs/twophase/arena.c ad_oceanfs/twophase/arena.h \
    ad_oceanfs/twophase/context.h \
    ad_oceanfs/twophase/contributor.c ad_oceanfs/twophase/contributor.h \
    ad_oceanfs/twophase/domain.c ad_oceanfs/twophase/domain.h \
    ad_oceanfs/twophase/packet.c ad_oceanfs/twophase/packet.h \
    ad_oceanfs/twophase/plan.c ad_oceanfs/twophase/plan.h \
    ad_oceanfs/twophase/receiver.c ad_oceanfs/twophase/receiver.h \
    ad_oceanfs/twophase/sender.c ad_oceanfs/twophase/sender.h \
    ad_oceanfs/twophase/tuning.c ad_oceanfs/twophase/tuning.h \
    ad_oceanfs/twophase/twophase.c ad_oceanfs/twophase/twophase.h

report_sources = \
    ad_oceanfs/report/advice.c ad_oceanfs/report/advice.h \
    ad_oceanfs/report/format.c ad_oceanfs/report/format.h \
    ad_oceanfs/report/report.c ad_oceanfs/report/report.h \
    ad_oceanfs/report/summary.h

file_sources = \
    ad_oceanfs/file/access.c ad_oceanfs/file/access.h \
    ad_oceanfs/file/backlog.c ad_oceanfs/file/backlog.h \
    ad_oceanfs/file/buffers.c ad_oceanfs/file/buffers.h \
    ad_oceanfs/file/coherence.c ad_oceanfs/file/coherence.h \
    ad_oceanfs/file/collective.c ad_oceanfs/file/collective.h \
    ad_oceanfs/file/control.c \
    ad_oceanfs/file/counter.c ad_oceanfs/file/counter.h \
    ad_oceanfs/file/data.c ad_oceanfs/file/data.h \
    ad_oceanfs/file/edges.c ad_oceanfs/file/edges.h \
    ad_oceanfs/file/file.h \
    ad_oceanfs/file/handles.c ad_oceanfs/file/handles.h \
    ad_oceanfs/file/info.c \
    ad_oceanfs/file/nonblocking.c \
    ad_oceanfs/file/oceanfs.h \
    ad_oceanfs/file/open.c \
    ad_oceanfs/file/order.h \
    ad_oceanfs/file/pending.c ad_oceanfs/file/pending.h \
    ad_oceanfs/file/pointer.c ad_oceanfs/file/pointer.h \
    ad_oceanfs/file/progress.c ad_oceanfs/file/progress.h \
    ad_oceanfs/file/read_ahead.c ad_oceanfs/file/read_ahead.h \
    ad_oceanfs/file/request.c ad_oceanfs/file/request.h \
    ad_oceanfs/file/route.c ad_oceanfs/file/route.h \
    ad_oceanfs/file/seek.c \
    ad_oceanfs/file/series.h \
    ad_oceanfs/file/set_view.c \
    ad_oceanfs/file/settings.c ad_oceanfs/file/settings.h \
    ad_oceanfs/file/split.c \
    ad_oceanfs/file/trial.c ad_oceanfs/file/trial.h \
    ad_oceanfs/file/view.c ad_oceanfs/file/view.h \
    ad_oceanfs/file/write_behind.c ad_oceanfs/file/write_behind.h

engine_sources = $(util_sources) $(layout_sources) $(storage_sources) $(hints_sources) \
    $(host_sources) $(datatype_sources) $(comm_sources) $(twophase_sources) \
    $(report_sources) $(file_sources)
