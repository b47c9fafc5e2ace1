## The engine's layers, from the lowest up. A layer includes only those before it.
layers = util layout op storage hints host datatype comm twophase coherence collective sched cache \
    report file

include ad_oceanfs/util/Makefile.mk
include ad_oceanfs/layout/Makefile.mk
include ad_oceanfs/op/Makefile.mk
include ad_oceanfs/storage/Makefile.mk
include ad_oceanfs/hints/Makefile.mk
include ad_oceanfs/host/Makefile.mk
include ad_oceanfs/datatype/Makefile.mk
include ad_oceanfs/comm/Makefile.mk
include ad_oceanfs/twophase/Makefile.mk
include ad_oceanfs/coherence/Makefile.mk
include ad_oceanfs/collective/Makefile.mk
include ad_oceanfs/sched/Makefile.mk
include ad_oceanfs/cache/Makefile.mk
include ad_oceanfs/report/Makefile.mk
include ad_oceanfs/file/Makefile.mk

engine_sources = $(util_sources) $(layout_sources) $(op_sources) $(storage_sources) \
    $(hints_sources) $(host_sources) $(datatype_sources) $(comm_sources) $(twophase_sources) \
    $(coherence_sources) $(collective_sources) $(sched_sources) $(cache_sources) \
    $(report_sources) $(file_sources)
