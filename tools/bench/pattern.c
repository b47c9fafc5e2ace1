#include "pattern.h"

#include "content.h"
#include "job.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_SHARE_BYTES = 64 << 20,
    USUAL_DATA_CALLS = 16384,
    USUAL_OTHER_CALLS = 1000,
    GHOST_CELLS = 2,
    LEAST_IRREGULAR_BYTES = 4,
    MOST_VARIABLES = 400,
    VIEW_ROWS = 64,
    VIEW_ROW_BYTES = 64
};

static const struct pattern_kind kinds[] = {
    {"limit", SHAPE_REGION, ACTION_POSIX, 0},
    {"block", SHAPE_REGION, ACTION_COLLECTIVE, 0},
    {"cube", SHAPE_CUBE, ACTION_COLLECTIVE, 1024},
    {"ghost", SHAPE_GHOST, ACTION_COLLECTIVE, 400},
    {"cyclic", SHAPE_CYCLIC, ACTION_COLLECTIVE, 8},
    {"irregular", SHAPE_IRREGULAR, ACTION_COLLECTIVE, 24},
    {"fields", SHAPE_FIELDS, ACTION_COLLECTIVE, 24},
    {"land", SHAPE_LAND, ACTION_COLLECTIVE, 24},
    {"calls", SHAPE_CALLS, ACTION_COLLECTIVE, 512},
    {"small", SHAPE_CALLS, ACTION_INDEPENDENT, 512},
    {"strided", SHAPE_CYCLIC, ACTION_INDEPENDENT, 64},
    {"open", SHAPE_CUBE, ACTION_OPEN, 0},
    {"view", SHAPE_CUBE, ACTION_VIEW, 0},
};

const struct pattern_kind *pattern_kind(const char *name)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(name, kinds[i].name) == 0)
            return &kinds[i];
    return NULL;
}

bool pattern_moves_data(const struct pattern *pattern)
{
    return pattern->kind->action != ACTION_OPEN && pattern->kind->action != ACTION_VIEW;
}

static bool has_variables(const struct pattern *pattern)
{
    return pattern->kind->shape == SHAPE_FIELDS || pattern->kind->shape == SHAPE_LAND;
}

/* The last cell always has an owner, so that the file has its full size. */
static bool is_sea(const struct pattern *pattern, int64_t cell)
{
    return pattern->kind->shape == SHAPE_LAND && cell < pattern->variable_cells - 1 &&
           content_random((uint64_t)cell) % 3 == 0;
}

bool pattern_has_hole(const struct pattern *pattern, int64_t offset)
{
    return has_variables(pattern) &&
           is_sea(pattern, offset / pattern->piece_bytes % pattern->variable_cells);
}

/* Arranges the pieces as planes of rows, as near square as they go, and drops those left over. */
static void shape_array(struct pattern *pattern)
{
    int64_t rows = 1;
    while ((rows + 1) * (rows + 1) <= pattern->pieces)
        rows++;
    pattern->rows = (int)rows;
    pattern->planes = (int)(pattern->pieces / rows);
    pattern->pieces = pattern->planes * rows;
    pattern->cell_bytes = pattern->piece_bytes % 8 == 0 ? 8 : 1;
    pattern->cells = (int)(pattern->piece_bytes / pattern->cell_bytes);
}

/* Where a cell of the array lies in a buffer that has ghost cells. */
static int64_t ghost_offset(const struct pattern *pattern, int64_t plane, int64_t row, int64_t cell)
{
    const int64_t margin = 2 * (int64_t)GHOST_CELLS;
    int64_t rows_before = plane * (pattern->rows + margin) + row;
    return (rows_before * (pattern->cells + margin) + cell) * pattern->cell_bytes;
}

/* Works out every size that is the same on all ranks, or notes why there is none. */
static struct pattern plan(const struct pattern_choice *choice)
{
    const enum shape shape = choice->kind->shape;
    struct pattern pattern = {.kind = choice->kind, .piece_bytes = choice->piece_bytes, .calls = 1};
    int64_t share = choice->file_bytes > 0 ? choice->file_bytes / job_ranks() : USUAL_SHARE_BYTES;

    /* A precision of 0 prints nothing for the kinds without a piece size. */
    snprintf(pattern.name, sizeof pattern.name, "%s%.0" PRId64, choice->kind->name,
             choice->piece_bytes);
    if (!pattern_moves_data(&pattern)) {
        pattern.calls = choice->calls > 0 ? choice->calls : USUAL_OTHER_CALLS;
        pattern.piece_bytes = VIEW_ROW_BYTES;
        share = VIEW_ROWS * pattern.piece_bytes;
    } else if (shape == SHAPE_REGION) {
        pattern.piece_bytes = share > 0 ? share : 1;
    }

    if (share < pattern.piece_bytes || share > INT_MAX) {
        job_misuse("%s needs a size from %" PRId64 " bytes to just under 2 GiB for each of %d "
                   "ranks, and gets %" PRId64,
                   pattern.name, shape == SHAPE_REGION ? 1 : pattern.piece_bytes, job_ranks(),
                   share);
        return pattern;
    }
    if (shape == SHAPE_IRREGULAR && pattern.piece_bytes < LEAST_IRREGULAR_BYTES)
        job_misuse("%s: irregular pieces are at least %d bytes", pattern.name,
                   LEAST_IRREGULAR_BYTES);

    pattern.pieces = share / pattern.piece_bytes;
    if (shape == SHAPE_CUBE || shape == SHAPE_GHOST) {
        shape_array(&pattern);
        if ((int64_t)pattern.cells * job_ranks() > INT_MAX - 2 * GHOST_CELLS)
            job_misuse("%s: a whole row of the array must have under 2^31 cells", pattern.name);
    } else if (has_variables(&pattern)) {
        pattern.variables = pattern.pieces < MOST_VARIABLES ? (int)pattern.pieces : MOST_VARIABLES;
        pattern.pieces -= pattern.pieces % pattern.variables;
        pattern.variable_cells = pattern.pieces / pattern.variables * job_ranks();
    } else if (shape == SHAPE_CALLS) {
        int64_t most = choice->calls > 0 ? choice->calls : USUAL_DATA_CALLS;
        pattern.pieces = pattern.calls = pattern.pieces < most ? pattern.pieces : most;
    }
    pattern.data_bytes = pattern.pieces * pattern.piece_bytes;
    pattern.file_bytes = pattern.data_bytes * job_ranks();
    return pattern;
}

void pattern_validate(const struct pattern_choice *choice)
{
    plan(choice);
}

/* Cuts the whole file into random pieces, alike on every rank, and counts this rank's. Lists them
 * too once the lists are there. */
static void deal_pieces(struct pattern *pattern)
{
    const uint64_t lengths = (uint64_t)pattern->piece_bytes - LEAST_IRREGULAR_BYTES + 1;
    const uint64_t ranks = (uint64_t)job_ranks();
    const uint64_t rank = (uint64_t)job_rank();

    pattern->pieces = pattern->data_bytes = 0;
    for (int64_t offset = 0, length; offset < pattern->file_bytes; offset += length) {
        /* Each half of the bits is a fraction of 2^32. */
        uint64_t bits = content_random(~(uint64_t)offset);
        length = LEAST_IRREGULAR_BYTES + (int64_t)(((bits & UINT32_MAX) * lengths) >> 32);
        if (((bits >> 32) * ranks) >> 32 != rank)
            continue;
        if (length > pattern->file_bytes - offset)
            length = pattern->file_bytes - offset;
        if (pattern->lengths != NULL) {
            pattern->lengths[pattern->pieces] = (int)length;
            pattern->offsets[pattern->pieces] = offset;
        }
        pattern->pieces++;
        pattern->data_bytes += length;
    }
}

/* The same for the cells of the variables. Only the first variable's are listed. */
static void deal_cells(struct pattern *pattern)
{
    int64_t own = 0;

    for (int64_t cell = 0; cell < pattern->variable_cells; cell++) {
        if (is_sea(pattern, cell) ||
            content_random(~(uint64_t)cell) % (uint64_t)job_ranks() != (uint64_t)job_rank())
            continue;
        if (pattern->lengths != NULL) {
            pattern->lengths[own] = (int)pattern->piece_bytes;
            pattern->offsets[own] = cell * pattern->piece_bytes;
        }
        own++;
    }
    pattern->pieces = own * pattern->variables;
    pattern->data_bytes = pattern->pieces * pattern->piece_bytes;
}

struct pattern pattern_create(const struct pattern_choice *choice)
{
    struct pattern pattern = plan(choice);
    job_check();

    if (pattern.kind->shape == SHAPE_IRREGULAR || has_variables(&pattern)) {
        void (*deal)(struct pattern *) = has_variables(&pattern) ? deal_cells : deal_pieces;
        deal(&pattern);
        if (pattern.data_bytes > INT_MAX)
            job_misuse("%s deals 2 GiB or more to rank %d", pattern.name, job_rank());
        job_check();
        pattern.lengths = job_allocate((size_t)pattern.pieces, sizeof *pattern.lengths);
        pattern.offsets = job_allocate((size_t)pattern.pieces, sizeof *pattern.offsets);
        deal(&pattern);
    }
    pattern.buffer_bytes = pattern.kind->shape == SHAPE_GHOST
                               ? ghost_offset(&pattern, pattern.planes + 2 * GHOST_CELLS, 0, 0)
                               : pattern.data_bytes;
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    free(pattern->lengths);
    free(pattern->offsets);
}

int64_t pattern_offset(const struct pattern *pattern, int64_t index)
{
    if (pattern->kind->shape == SHAPE_IRREGULAR)
        return pattern->offsets[index];
    if (has_variables(pattern)) {
        const int64_t own = pattern->pieces / pattern->variables;
        return index / own * pattern->variable_cells * pattern->piece_bytes +
               pattern->offsets[index % own];
    }
    return (index * job_ranks() + job_rank()) * pattern->piece_bytes;
}

void pattern_fill(const struct pattern *pattern, unsigned char *buffer, unsigned generation)
{
    const enum shape shape = pattern->kind->shape;
    int64_t position = 0;

    if (shape == SHAPE_GHOST)
        memset(buffer, CONTENT_FILLER, (size_t)pattern->buffer_bytes);
    for (int64_t i = 0; i < pattern->pieces; i++) {
        int64_t bytes = shape == SHAPE_IRREGULAR ? pattern->lengths[i] : pattern->piece_bytes;
        if (shape == SHAPE_GHOST)
            position = ghost_offset(pattern, i / pattern->rows + GHOST_CELLS,
                                    i % pattern->rows + GHOST_CELLS, GHOST_CELLS);
        content_fill(buffer + position, pattern_offset(pattern, i), bytes, generation);
        position += bytes;
    }
}

static void describe_array(const struct pattern *pattern, struct pattern_types *types)
{
    const int part[] = {pattern->planes, pattern->rows, pattern->cells};
    const int whole[] = {part[0], part[1], part[2] * job_ranks()};
    const int start[] = {0, 0, part[2] * job_rank()};

    types->etype = types->memtype = pattern->cell_bytes == 8 ? MPI_DOUBLE : MPI_BYTE;
    types->count /= pattern->cell_bytes;
    MPI_Type_create_subarray(3, whole, part, start, MPI_ORDER_C, types->etype, &types->filetype);
    if (pattern->kind->shape == SHAPE_GHOST) {
        const int margin = 2 * GHOST_CELLS;
        const int padded[] = {part[0] + margin, part[1] + margin, part[2] + margin};
        const int inner[] = {GHOST_CELLS, GHOST_CELLS, GHOST_CELLS};
        MPI_Type_create_subarray(3, padded, part, inner, MPI_ORDER_C, types->etype,
                                 &types->memtype);
        MPI_Type_commit(&types->memtype);
        types->count = 1;
    }
}

/* A struct with a new type for each variable, as a library would make it from separate requests. */
static void describe_variables(const struct pattern *pattern, struct pattern_types *types)
{
    MPI_Datatype members[MOST_VARIABLES];
    MPI_Aint starts[MOST_VARIABLES];
    int ones[MOST_VARIABLES];

    for (int i = 0; i < pattern->variables; i++) {
        MPI_Type_create_hindexed((int)(pattern->pieces / pattern->variables), pattern->lengths,
                                 pattern->offsets, MPI_BYTE, &members[i]);
        starts[i] = i * pattern->variable_cells * pattern->piece_bytes;
        ones[i] = 1;
    }
    MPI_Type_create_struct(pattern->variables, ones, starts, members, &types->filetype);
    for (int i = 0; i < pattern->variables; i++)
        MPI_Type_free(&members[i]);
}

struct pattern_types pattern_types_create(const struct pattern *pattern)
{
    struct pattern_types types = {0, MPI_BYTE, MPI_BYTE, MPI_BYTE, (int)pattern->data_bytes};

    switch (pattern->kind->shape) {
        case SHAPE_REGION:
        case SHAPE_CALLS:
            types.count = (int)pattern->piece_bytes;
            return types;
        case SHAPE_CUBE:
        case SHAPE_GHOST:
            describe_array(pattern, &types);
            break;
        case SHAPE_CYCLIC:
            types.displacement = pattern_offset(pattern, 0);
            MPI_Type_create_hvector((int)pattern->pieces, (int)pattern->piece_bytes,
                                    pattern->piece_bytes * job_ranks(), MPI_BYTE, &types.filetype);
            break;
        case SHAPE_FIELDS:
        case SHAPE_LAND:
            if (pattern->pieces == 0)
                return types;
            describe_variables(pattern, &types);
            break;
        case SHAPE_IRREGULAR:
            if (pattern->pieces == 0)
                return types;
            MPI_Type_create_hindexed((int)pattern->pieces, pattern->lengths, pattern->offsets,
                                     MPI_BYTE, &types.filetype);
            break;
    }
    MPI_Type_commit(&types.filetype);
    return types;
}

void pattern_types_free(struct pattern_types *types)
{
    if (types->filetype != types->etype)
        MPI_Type_free(&types->filetype);
    if (types->memtype != types->etype)
        MPI_Type_free(&types->memtype);
}
