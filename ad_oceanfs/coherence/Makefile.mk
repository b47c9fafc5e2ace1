coherence_sources = \
    ad_oceanfs/coherence/coherence.c ad_oceanfs/coherence/coherence.h
