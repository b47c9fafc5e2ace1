datatype_sources = \
    ad_oceanfs/datatype/contents.c ad_oceanfs/datatype/contents.h \
    ad_oceanfs/datatype/datarep.c ad_oceanfs/datatype/datarep.h \
    ad_oceanfs/datatype/datatype.c ad_oceanfs/datatype/datatype.h \
    ad_oceanfs/datatype/external32.c ad_oceanfs/datatype/external32.h \
    ad_oceanfs/datatype/signature.c ad_oceanfs/datatype/signature.h \
    ad_oceanfs/datatype/stage.c ad_oceanfs/datatype/stage.h
