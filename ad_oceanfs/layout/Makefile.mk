layout_sources = \
    ad_oceanfs/layout/copy.c ad_oceanfs/layout/copy.h \
    ad_oceanfs/layout/coverage.c ad_oceanfs/layout/coverage.h \
    ad_oceanfs/layout/layout.c ad_oceanfs/layout/layout.h \
    ad_oceanfs/layout/merge.c ad_oceanfs/layout/merge.h \
    ad_oceanfs/layout/pattern.c ad_oceanfs/layout/pattern.h \
    ad_oceanfs/layout/walk.c ad_oceanfs/layout/walk.h
