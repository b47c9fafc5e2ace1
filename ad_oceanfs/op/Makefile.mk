op_sources = \
    ad_oceanfs/op/op.c ad_oceanfs/op/op.h
