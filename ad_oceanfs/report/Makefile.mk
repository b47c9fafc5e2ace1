report_sources = \
    ad_oceanfs/report/advice.c ad_oceanfs/report/advice.h \
    ad_oceanfs/report/figures.c ad_oceanfs/report/figures.h \
    ad_oceanfs/report/format.c ad_oceanfs/report/format.h \
    ad_oceanfs/report/job.c ad_oceanfs/report/job.h \
    ad_oceanfs/report/library.c ad_oceanfs/report/library.h \
    ad_oceanfs/report/output.c ad_oceanfs/report/output.h \
    ad_oceanfs/report/report.c ad_oceanfs/report/report.h \
    ad_oceanfs/report/totals.h \
    ad_oceanfs/report/version.h
