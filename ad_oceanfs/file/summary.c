#include "summary.h"
#include "../report/report.h"

void ofs_summarize(struct ofs_file *file)
{
    if (file->hints.values[OFS_REPORT] == OFS_REPORT_NONE)
        return;

    struct ofs_summary summary = {.name = file->name,
                                  .grouped = file->grouped,
                                  .shared_storage = file->store.filesystem->caching != OFS_LOCAL,
                                  .hints = &file->hints,
                                  .filesystem = file->store.filesystem->name,
                                  .striping = &file->striping,
                                  .domains = file->widest};

    ofs_stats_move(&file->stats, &file->call_stats);
    ofs_report(&file->comm, &summary);
}
