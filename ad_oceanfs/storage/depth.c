#include "depth.h"

static void start_over(struct ofs_depth *depth, int64_t bytes, double seconds)
{
    depth->bytes = bytes;
    depth->fastest = seconds;
}

void ofs_depth_learn(struct ofs_depth *depth, int64_t bytes, double seconds, bool held_back)
{
    if (bytes > 2 * depth->bytes || 2 * bytes < depth->bytes || seconds < depth->fastest)
        start_over(depth, bytes, seconds);
    /* So few of our own requests cannot have made it that slow. The fastest came from a cache. */
    if (seconds > 3 * depth->fastest && depth->requests == OFS_LEAST_DEPTH)
        start_over(depth, bytes, seconds);

    if (seconds < 1.5 * depth->fastest && held_back && depth->requests < OFS_MOST_DEPTH)
        depth->requests++;
    else if (seconds > 3 * depth->fastest)
        depth->requests--;
}
