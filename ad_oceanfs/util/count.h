/* The shared file pointer, as it is kept where all ranks can reach it. */
#ifndef OFS_COUNT_H
#define OFS_COUNT_H

#include "arith.h"
#include "error.h"

/* Each collective call that moves the pointer starts a new generation, without touching this. */
struct ofs_count {
    uint64_t generation;
    int64_t position; /* which counts only in its own generation */
};

/* A rank's move of the pointer. */
struct ofs_step {
    struct ofs_count base; /* as the last collective call left it */
    int64_t etypes;
    int64_t position; /* where the pointer was found */
};

static inline ofs_error ofs_count_advance(struct ofs_count *count, struct ofs_step *step)
{
    int64_t end;

    step->position = (count->generation == step->base.generation ? *count : step->base).position;
    if (!ofs_scale(1, step->position, step->etypes, &end))
        return ofs_fail(OFS_E_TOO_FAR);
    *count = (struct ofs_count){step->base.generation, end};
    return OFS_OK;
}

#endif
