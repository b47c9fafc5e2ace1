report_sources = \
    ad_oceanfs/report/advice.c ad_oceanfs/report/advice.h \
    ad_oceanfs/report/format.c ad_oceanfs/report/format.h \
    ad_oceanfs/report/report.c ad_oceanfs/report/report.h \
    ad_oceanfs/report/summary.h
