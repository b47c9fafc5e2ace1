cache_sources = \
    ad_oceanfs/cache/cache.c ad_oceanfs/cache/cache.h \
    ad_oceanfs/cache/read_ahead.c ad_oceanfs/cache/read_ahead.h \
    ad_oceanfs/cache/write_behind.c ad_oceanfs/cache/write_behind.h
