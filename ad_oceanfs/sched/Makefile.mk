sched_sources = \
    ad_oceanfs/sched/buffers.c \
    ad_oceanfs/sched/lists.c \
    ad_oceanfs/sched/merging.c ad_oceanfs/sched/merging.h \
    ad_oceanfs/sched/sched.c ad_oceanfs/sched/sched.h
