hints_sources = \
    ad_oceanfs/hints/config_list.c ad_oceanfs/hints/config_list.h \
    ad_oceanfs/hints/environment.c ad_oceanfs/hints/environment.h \
    ad_oceanfs/hints/hints.c ad_oceanfs/hints/hints.h
