twophase_sources = \
    ad_oceanfs/twophase/aggregator.c ad_oceanfs/twophase/aggregator.h \
    ad_oceanfs/twophase/arena.c ad_oceanfs/twophase/arena.h \
    ad_oceanfs/twophase/context.h \
    ad_oceanfs/twophase/contributor.c ad_oceanfs/twophase/contributor.h \
    ad_oceanfs/twophase/domain.c ad_oceanfs/twophase/domain.h \
    ad_oceanfs/twophase/packet.c ad_oceanfs/twophase/packet.h \
    ad_oceanfs/twophase/plan.c ad_oceanfs/twophase/plan.h \
    ad_oceanfs/twophase/receiver.c ad_oceanfs/twophase/receiver.h \
    ad_oceanfs/twophase/sender.c ad_oceanfs/twophase/sender.h \
    ad_oceanfs/twophase/tuning.c ad_oceanfs/twophase/tuning.h \
    ad_oceanfs/twophase/twophase.c ad_oceanfs/twophase/twophase.h
