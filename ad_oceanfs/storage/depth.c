#include "depth.h"

void ofs_depth_learn(struct ofs_depth *depth, int64_t bytes, double seconds, bool held_back)
{
    if (bytes > 2 * depth->bytes || 2 * bytes < depth->bytes) {
        depth->bytes = bytes;
        depth->fastest = seconds;
        return;
    }
    /* The mark creeps up, so that one answer from a cache does not stand for good. */
    depth->fastest =
        seconds < depth->fastest ? seconds : depth->fastest + (seconds - depth->fastest) * 0.02;
    if (seconds < 1.5 * depth->fastest && held_back && depth->requests < OFS_MOST_DEPTH)
        depth->requests++;
    else if (seconds > 3 * depth->fastest && depth->requests > OFS_LEAST_DEPTH)
        depth->requests--;
}
