host_sources = \
    ad_oceanfs/host/caller.c ad_oceanfs/host/caller.h \
    ad_oceanfs/host/collectives.h \
    ad_oceanfs/host/device.c ad_oceanfs/host/device.h \
    ad_oceanfs/host/error_class.c ad_oceanfs/host/error_class.h \
    ad_oceanfs/host/host.h \
    ad_oceanfs/host/world.c ad_oceanfs/host/world.h
