## The parts that need no MPI, and the whole engine.
portable_sources = \
    ad_oceanfs/advice.c \
    ad_oceanfs/bulk.c \
    ad_oceanfs/client.c \
    ad_oceanfs/copy.c \
    ad_oceanfs/coverage.c \
    ad_oceanfs/domain.c \
    ad_oceanfs/environment.c \
    ad_oceanfs/hints.c \
    ad_oceanfs/independent.c \
    ad_oceanfs/layout.c \
    ad_oceanfs/lease.c \
    ad_oceanfs/mount.c \
    ad_oceanfs/notice.c \
    ad_oceanfs/parcel.c \
    ad_oceanfs/pattern.c \
    ad_oceanfs/placement.c \
    ad_oceanfs/plan.c \
    ad_oceanfs/segment.c \
    ad_oceanfs/stall.c \
    ad_oceanfs/stats.c \
    ad_oceanfs/store.c \
    ad_oceanfs/summary.c \
    ad_oceanfs/text.c \
    ad_oceanfs/walk.c \
    ad_oceanfs/window.c

engine_sources = $(portable_sources) \
    ad_oceanfs/access.c \
    ad_oceanfs/coherence.c \
    ad_oceanfs/collective.c \
    ad_oceanfs/contents.c \
    ad_oceanfs/control.c \
    ad_oceanfs/data.c \
    ad_oceanfs/datatype.c \
    ad_oceanfs/error.c \
    ad_oceanfs/exchange.c \
    ad_oceanfs/external32.c \
    ad_oceanfs/open.c \
    ad_oceanfs/pending.c \
    ad_oceanfs/pointer.c \
    ad_oceanfs/pool.c \
    ad_oceanfs/report.c \
    ad_oceanfs/request.c \
    ad_oceanfs/rounds.c \
    ad_oceanfs/settings.c \
    ad_oceanfs/team.c \
    ad_oceanfs/view.c \
    ad_oceanfs/vote.c

EXTRA_DIST += \
    ad_oceanfs/arith.h \
    ad_oceanfs/bulk.h \
    ad_oceanfs/coherence.h \
    ad_oceanfs/collective.h \
    ad_oceanfs/contents.h \
    ad_oceanfs/copy.h \
    ad_oceanfs/coverage.h \
    ad_oceanfs/data.h \
    ad_oceanfs/datatype.h \
    ad_oceanfs/domain.h \
    ad_oceanfs/error.h \
    ad_oceanfs/exchange.h \
    ad_oceanfs/external32.h \
    ad_oceanfs/file.h \
    ad_oceanfs/hints.h \
    ad_oceanfs/host.h \
    ad_oceanfs/independent.h \
    ad_oceanfs/layout.h \
    ad_oceanfs/lease.h \
    ad_oceanfs/mount.h \
    ad_oceanfs/notice.h \
    ad_oceanfs/oceanfs.h \
    ad_oceanfs/parcel.h \
    ad_oceanfs/pattern.h \
    ad_oceanfs/pending.h \
    ad_oceanfs/placement.h \
    ad_oceanfs/plan.h \
    ad_oceanfs/request.h \
    ad_oceanfs/rounds.h \
    ad_oceanfs/segment.h \
    ad_oceanfs/stall.h \
    ad_oceanfs/stats.h \
    ad_oceanfs/store.h \
    ad_oceanfs/summary.h \
    ad_oceanfs/tally.h \
    ad_oceanfs/team.h \
    ad_oceanfs/text.h \
    ad_oceanfs/thread.h \
    ad_oceanfs/vote.h \
    ad_oceanfs/warm.h \
    ad_oceanfs/window.h
