comm_sources = \
    ad_oceanfs/comm/allreduce.c ad_oceanfs/comm/allreduce.h \
    ad_oceanfs/comm/background.c ad_oceanfs/comm/background.h \
    ad_oceanfs/comm/exposure.c ad_oceanfs/comm/exposure.h \
    ad_oceanfs/comm/handover.c ad_oceanfs/comm/handover.h \
    ad_oceanfs/comm/placement.c ad_oceanfs/comm/placement.h \
    ad_oceanfs/comm/pool.c ad_oceanfs/comm/pool.h \
    ad_oceanfs/comm/segment.c ad_oceanfs/comm/segment.h \
    ad_oceanfs/comm/share.c ad_oceanfs/comm/share.h \
    ad_oceanfs/comm/topology.c ad_oceanfs/comm/topology.h \
    ad_oceanfs/comm/wait.c ad_oceanfs/comm/wait.h
