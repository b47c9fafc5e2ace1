collective_sources = \
    ad_oceanfs/collective/collective.c ad_oceanfs/collective/collective.h \
    ad_oceanfs/collective/direct.c ad_oceanfs/collective/direct.h \
    ad_oceanfs/collective/edges.c ad_oceanfs/collective/edges.h \
    ad_oceanfs/collective/facts.h \
    ad_oceanfs/collective/route.c ad_oceanfs/collective/route.h \
    ad_oceanfs/collective/summary.h
