util_sources = \
    ad_oceanfs/util/arith.h \
    ad_oceanfs/util/budget.c ad_oceanfs/util/budget.h \
    ad_oceanfs/util/count.h \
    ad_oceanfs/util/error.c ad_oceanfs/util/error.h \
    ad_oceanfs/util/notice.c ad_oceanfs/util/notice.h \
    ad_oceanfs/util/pages.c ad_oceanfs/util/pages.h \
    ad_oceanfs/util/parse.c ad_oceanfs/util/parse.h \
    ad_oceanfs/util/scratch.c ad_oceanfs/util/scratch.h \
    ad_oceanfs/util/stats.c ad_oceanfs/util/stats.h \
    ad_oceanfs/util/text.c ad_oceanfs/util/text.h \
    ad_oceanfs/util/thread.c ad_oceanfs/util/thread.h
