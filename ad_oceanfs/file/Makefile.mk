file_sources = \
    ad_oceanfs/file/access.c ad_oceanfs/file/access.h \
    ad_oceanfs/file/calls.h \
    ad_oceanfs/file/close.c ad_oceanfs/file/close.h \
    ad_oceanfs/file/control.c ad_oceanfs/file/control.h \
    ad_oceanfs/file/data.c ad_oceanfs/file/data.h \
    ad_oceanfs/file/facts.c ad_oceanfs/file/facts.h \
    ad_oceanfs/file/file.h \
    ad_oceanfs/file/handles.c ad_oceanfs/file/handles.h \
    ad_oceanfs/file/info.c \
    ad_oceanfs/file/nonblocking.c \
    ad_oceanfs/file/oceanfs.h \
    ad_oceanfs/file/open.c \
    ad_oceanfs/file/pointer.c ad_oceanfs/file/pointer.h \
    ad_oceanfs/file/request.c ad_oceanfs/file/request.h \
    ad_oceanfs/file/seek.c \
    ad_oceanfs/file/selection.c ad_oceanfs/file/selection.h \
    ad_oceanfs/file/set_view.c \
    ad_oceanfs/file/settings.c ad_oceanfs/file/settings.h \
    ad_oceanfs/file/split.c \
    ad_oceanfs/file/totals.c ad_oceanfs/file/totals.h \
    ad_oceanfs/file/trial.c ad_oceanfs/file/trial.h \
    ad_oceanfs/file/view.c ad_oceanfs/file/view.h
