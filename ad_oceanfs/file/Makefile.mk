file_sources = \
    ad_oceanfs/file/access.c ad_oceanfs/file/access.h \
    ad_oceanfs/file/backlog.c ad_oceanfs/file/backlog.h \
    ad_oceanfs/file/buffers.c ad_oceanfs/file/buffers.h \
    ad_oceanfs/file/calls.h \
    ad_oceanfs/file/coherence.c ad_oceanfs/file/coherence.h \
    ad_oceanfs/file/collective.c ad_oceanfs/file/collective.h \
    ad_oceanfs/file/control.c \
    ad_oceanfs/file/counter.c ad_oceanfs/file/counter.h \
    ad_oceanfs/file/data.c ad_oceanfs/file/data.h \
    ad_oceanfs/file/edges.c ad_oceanfs/file/edges.h \
    ad_oceanfs/file/file.h \
    ad_oceanfs/file/handles.c ad_oceanfs/file/handles.h \
    ad_oceanfs/file/info.c \
    ad_oceanfs/file/move.c ad_oceanfs/file/move.h \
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
    ad_oceanfs/file/selection.c ad_oceanfs/file/selection.h \
    ad_oceanfs/file/series.h \
    ad_oceanfs/file/set_view.c \
    ad_oceanfs/file/settings.c ad_oceanfs/file/settings.h \
    ad_oceanfs/file/split.c \
    ad_oceanfs/file/staging.c ad_oceanfs/file/staging.h \
    ad_oceanfs/file/summary.c ad_oceanfs/file/summary.h \
    ad_oceanfs/file/trial.c ad_oceanfs/file/trial.h \
    ad_oceanfs/file/view.c ad_oceanfs/file/view.h \
    ad_oceanfs/file/write_behind.c ad_oceanfs/file/write_behind.h
