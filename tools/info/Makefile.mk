## The engine as the tools link it.
noinst_LTLIBRARIES += ad_oceanfs/libengine.la
ad_oceanfs_libengine_la_SOURCES = $(engine_sources)

bin_PROGRAMS += tools/oceanfs-info
tools_oceanfs_info_SOURCES = tools/info/info.h tools/info/check.c tools/info/library.c \
    tools/info/main.c tools/info/settings.c tools/info/topology.c
tools_oceanfs_info_LDADD = ad_oceanfs/libengine.la tools/bench/libbench.la -ldl
dist_man_MANS += tools/oceanfs-info.1
