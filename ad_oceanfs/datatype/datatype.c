#include "datatype.h"
#include "../util/pages.h"
#include "contents.h"
#include "signature.h"

#include <pthread.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>

/* A decoded type. Its bounds come from MPI, if it is native, and are worked out if not. */
struct decoded {
    struct ofs_shape shape;
    int64_t lower, extent;
};

/* A member type that has been met, since a struct may name one type many times. Holding the handle
 * keeps it from being reused. */
struct member {
    MPI_Datatype type;
    struct decoded decoded;
};

struct decoder {
    struct ofs_layout *layout;
    const struct ofs_datarep *external; /* NULL if it is native */
    int depth;
    void *members; /* a tree of tsearch */
};

static struct decoded decode(struct decoder *decoder, MPI_Datatype type);

static void fail(struct decoder *decoder, ofs_error error)
{
    decoder->layout->error = ofs_first_error(decoder->layout->error, error);
}

static int64_t scale(struct decoder *decoder, int64_t a, int64_t b, int64_t c)
{
    int64_t result;

    if (ofs_scale(a, b, c, &result))
        return result;
    fail(decoder, ofs_fail(OFS_E_TOO_FAR));
    return 0;
}

static int by_handle(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Datatype));
}

static void free_member(void *member)
{
    ofs_type_drop(&((struct member *)member)->type);
    free(member);
}

/* Takes over the handle if there is memory to remember it. */
static struct decoded decode_member(struct decoder *decoder, MPI_Datatype *type)
{
    struct member **known = (struct member **)tfind(type, &decoder->members, by_handle);

    if (known)
        return (*known)->decoded;

    struct member new = {*type, decode(decoder, *type)}, *kept = malloc(sizeof *kept);
    if (kept && tsearch(memcpy(kept, &new, sizeof new), &decoder->members, by_handle))
        *type = MPI_DATATYPE_NULL;
    else
        free(kept);
    return new.decoded;
}

static struct decoded repeat(struct decoder *decoder, struct decoded part, int64_t count,
                             int64_t stride)
{
    if (count == 0)
        return (struct decoded){0};

    int64_t reach = scale(decoder, count - 1, stride, 0);
    return (struct decoded){ofs_layout_repeat(decoder->layout, part.shape, count, stride),
                            scale(decoder, 1, part.lower, ofs_min(reach, 0)),
                            scale(decoder, 1, part.extent, ofs_max(reach, -reach))};
}

static struct decoded decode_basic(struct decoder *decoder, MPI_Datatype type)
{
    struct ofs_layout *layout = decoder->layout;
    MPI_Count bytes = 0, first = 0, span = 0;

    if (decoder->external) {
        int64_t external = 0;
        fail(decoder, ofs_external_bytes(type, decoder->external, &external));
        return (struct decoded){ofs_layout_piece(layout, external), 0, external};
    }
    fail(decoder, ofs_mpi(PMPI_Type_size_x(type, &bytes)));
    fail(decoder, ofs_mpi(PMPI_Type_get_true_extent_x(type, &first, &span)));
    if (bytes == span || bytes == 0)
        return (struct decoded){.shape = ofs_layout_piece(layout, bytes)};

    /* Only a pair such as MPI_SHORT_INT has a hole, before its int. */
    struct ofs_list list = ofs_list_begin(layout, 2);
    ofs_list_add_piece(&list, 0, bytes - (int64_t)sizeof(int));
    ofs_list_add_piece(&list, span - (int64_t)sizeof(int), sizeof(int));
    return (struct decoded){.shape = ofs_list_end(&list)};
}

/* The indexed constructors and struct: blocks, each with a length and a displacement. */
struct blocks {
    int64_t count;
    int64_t length_step; /* between the lengths in the arguments: 0 if all share one */
    int64_t displacements;
    bool in_bytes;
};

static struct blocks find_blocks(const struct ofs_contents *contents)
{
    int combiner = contents->combiner;
    bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    int64_t count = ofs_argument(contents, 0);

    return (struct blocks){count, !one_length, 1 + (one_length ? 1 : count),
                           combiner != MPI_COMBINER_INDEXED &&
                               combiner != MPI_COMBINER_INDEXED_BLOCK};
}

static bool is_solid(struct decoded part)
{
    const struct ofs_node *node = part.shape.node;

    return node && node->kind == OFS_PIECE && node->bytes.value == part.extent;
}

/* Takes over the displacements if they can become the list's offsets, since fresh pages for
 * millions of pieces cost more than decoding them. */
static struct ofs_list begin_list(struct decoder *decoder, struct ofs_contents *contents,
                                  struct blocks blocks)
{
    int64_t *displacements = ofs_array_at(contents, blocks.displacements).wide;

    if (displacements != (int64_t *)contents->addresses)
        return ofs_list_begin(decoder->layout, blocks.count);
    contents->addresses = NULL;
    return ofs_list_begin_in(decoder->layout, blocks.count, displacements);
}

/* Gives back the memory of the numbers that have been read, a few MiB at a time. */
static void forget_before(struct ofs_array array, int64_t end)
{
    const int64_t step = 1 << 19;
    int64_t width = array.narrow ? sizeof *array.narrow : sizeof *array.wide;
    char *first = array.narrow ? (char *)array.narrow : (char *)array.wide;

    if (end % step == 0)
        (void)ofs_advise_pages(first + (end - step) * width, step * width, MADV_DONTNEED);
}

/* Blocks of one type without holes, of which there may be millions. Not inlined, so that deep
 * nesting does not stack up its batch. */
__attribute__((noinline)) static struct ofs_shape
decode_solid_blocks(struct decoder *decoder, struct ofs_contents *contents, struct decoded member)
{
    const struct blocks blocks = find_blocks(contents);
    const int64_t unit = blocks.in_bytes ? 1 : member.extent;
    const struct ofs_array lengths = ofs_array_at(contents, 1);
    const struct ofs_array displacements = ofs_array_at(contents, blocks.displacements);
    struct ofs_list list = begin_list(decoder, contents, blocks);
    struct ofs_piece pieces[OFS_BATCH];

    for (int64_t i = 0; i < blocks.count && !decoder->layout->error;) {
        int n = (int)ofs_min(OFS_BATCH, blocks.count - i);
        bool too_far = false;
        for (struct ofs_piece *piece = pieces; piece < pieces + n; piece++, i++) {
            too_far |= !ofs_scale(ofs_element(lengths, i & -blocks.length_step), member.extent, 0,
                                  &piece->bytes);
            too_far |= !ofs_scale(ofs_element(displacements, i), unit, member.shape.origin,
                                  &piece->offset) &&
                       piece->bytes > 0;
        }
        if (too_far)
            fail(decoder, ofs_fail(OFS_E_TOO_FAR));
        ofs_list_add_pieces(&list, pieces, n);
        if (blocks.length_step)
            forget_before(lengths, i);
        if (!list.node || displacements.wide != list.node->offsets)
            forget_before(displacements, i);
    }
    return ofs_list_end(&list);
}

static struct decoded decode_blocks(struct decoder *decoder, struct ofs_contents *contents)
{
    const struct blocks blocks = find_blocks(contents);
    struct decoded member = decode_member(decoder, &contents->types[0]), block = {0};
    struct ofs_range bounds = OFS_NO_BOUNDS;
    int64_t block_length = -1;

    if (contents->type_count == 1 && is_solid(member) && !decoder->external)
        return (struct decoded){.shape = decode_solid_blocks(decoder, contents, member)};

    struct ofs_list list = ofs_list_begin(decoder->layout, blocks.count);
    for (int64_t i = 0; i < blocks.count && !decoder->layout->error; i++) {
        if (i > 0 && i < contents->type_count) {
            struct decoded next = decode_member(decoder, &contents->types[i]);
            if (memcmp(&next, &member, sizeof next) != 0)
                block_length = -1;
            member = next;
        }
        int64_t length = ofs_argument(contents, 1 + i * blocks.length_step);
        if (length == 0)
            continue;
        int64_t offset = scale(decoder, ofs_argument(contents, blocks.displacements + i),
                               blocks.in_bytes ? 1 : member.extent, 0);

        if (is_solid(member)) {
            block.lower = member.lower;
            block.extent = scale(decoder, length, member.extent, 0);
            ofs_list_add_piece(&list, offset + member.shape.origin, block.extent);
        } else {
            if (length != block_length)
                block = repeat(decoder, member, block_length = length, member.extent);
            ofs_list_add(&list, ofs_layout_shift(decoder->layout, block.shape, offset, 1));
        }
        int64_t lower = scale(decoder, 1, offset, block.lower);
        bounds =
            ofs_bounds(bounds, (struct ofs_range){lower, scale(decoder, 1, lower, block.extent)});
    }
    if (bounds.first > bounds.end)
        bounds = (struct ofs_range){0, 0};
    return (struct decoded){ofs_list_end(&list), bounds.first, bounds.end - bounds.first};
}

/* What a subarray or darray takes of one dimension: `length` of every `period` elements, from
 * `first` up to `end`. */
struct selection {
    int64_t size, first, length, period, end;
};

static struct selection select_subarray(const struct ofs_contents *contents, int64_t dimension)
{
    int64_t dimensions = ofs_argument(contents, 0);
    int64_t length = ofs_argument(contents, 1 + dimensions + dimension);
    int64_t first = ofs_argument(contents, 1 + 2 * dimensions + dimension);

    return (struct selection){ofs_argument(contents, 1 + dimension), first, length, length,
                              first + length};
}

static struct selection select_darray(const struct ofs_contents *contents, int64_t dimension)
{
    int64_t dimensions = ofs_argument(contents, 2);
    int64_t size = ofs_argument(contents, 3 + dimension);
    int64_t distribution = ofs_argument(contents, 3 + dimensions + dimension);
    int64_t length = ofs_argument(contents, 3 + 2 * dimensions + dimension);
    int64_t grid = 3 + 3 * dimensions;
    int64_t processes = ofs_argument(contents, grid + dimension);
    int64_t rank = ofs_argument(contents, 1);

    /* The process grid is row-major whatever the array's order. */
    for (int64_t later = dimension + 1; later < dimensions; later++)
        rank /= ofs_argument(contents, grid + later);
    if (distribution == MPI_DISTRIBUTE_NONE)
        return (struct selection){size, 0, size, size, size};
    if (length == MPI_DISTRIBUTE_DFLT_DARG)
        length = distribution == MPI_DISTRIBUTE_BLOCK ? (size + processes - 1) / processes : 1;
    return (struct selection){size, rank % processes * length, length, processes * length, size};
}

static struct decoded apply_selection(struct decoder *decoder, struct decoded element,
                                      struct selection taken)
{
    struct ofs_layout *layout = decoder->layout;
    int64_t extent = scale(decoder, taken.size, element.extent, 0);

    if (taken.first >= taken.end || taken.length == 0)
        return (struct decoded){.extent = extent};

    int64_t blocks = (taken.end - taken.first + taken.period - taken.length) / taken.period;
    int64_t tail = taken.first + blocks * taken.period;
    struct ofs_shape shape = ofs_layout_repeat(layout, element.shape, taken.length, element.extent);
    shape =
        ofs_layout_repeat(layout, shape, blocks, scale(decoder, taken.period, element.extent, 0));
    shape = ofs_layout_shift(layout, shape, taken.first, element.extent);
    if (tail < taken.end) {
        struct ofs_list list = ofs_list_begin(layout, 2);
        ofs_list_add(&list, shape);
        shape = ofs_layout_repeat(layout, element.shape, taken.end - tail, element.extent);
        ofs_list_add(&list, ofs_layout_shift(layout, shape, tail, element.extent));
        shape = ofs_list_end(&list);
    }
    return (struct decoded){shape, 0, extent};
}

static struct decoded decode_array(struct decoder *decoder, const struct ofs_contents *contents,
                                   struct decoded part)
{
    bool distributed = contents->combiner == MPI_COMBINER_DARRAY;
    int64_t dimensions = ofs_argument(contents, distributed ? 2 : 0);
    int64_t order = ofs_argument(contents, distributed ? 3 + 4 * dimensions : 1 + 3 * dimensions);

    for (int64_t i = 0; i < dimensions; i++) {
        int64_t dimension = order == MPI_ORDER_C ? dimensions - 1 - i : i;
        part = apply_selection(decoder, part,
                               distributed ? select_darray(contents, dimension)
                                           : select_subarray(contents, dimension));
    }
    return part;
}

static struct decoded decode_derived(struct decoder *decoder, struct ofs_contents *contents)
{
    int combiner = contents->combiner;

    if (combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_HINDEXED ||
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK ||
        combiner == MPI_COMBINER_STRUCT)
        return decode_blocks(decoder, contents);

    struct decoded old = decode_member(decoder, &contents->types[0]);
    switch (combiner) {
        case MPI_COMBINER_DUP:
            return old;
        case MPI_COMBINER_RESIZED:
            return (struct decoded){old.shape, ofs_argument(contents, 0),
                                    ofs_argument(contents, 1)};
        case MPI_COMBINER_CONTIGUOUS:
            return repeat(decoder, old, ofs_argument(contents, 0), old.extent);
        case MPI_COMBINER_VECTOR:
        case MPI_COMBINER_HVECTOR:
            return repeat(decoder, repeat(decoder, old, ofs_argument(contents, 1), old.extent),
                          ofs_argument(contents, 0),
                          scale(decoder, ofs_argument(contents, 2),
                                combiner == MPI_COMBINER_VECTOR ? old.extent : 1, 0));
        case MPI_COMBINER_SUBARRAY:
        case MPI_COMBINER_DARRAY:
            return decode_array(decoder, contents, old);
        default:
            fail(decoder, ofs_fail(OFS_E_BAD_TYPE));
            return old;
    }
}

static struct decoded decode(struct decoder *decoder, MPI_Datatype type)
{
    struct ofs_contents contents;
    struct decoded part = {0};
    MPI_Count lower = 0, extent = 0;

    if (decoder->depth > OFS_MAX_DEPTH)
        fail(decoder, ofs_fail(OFS_E_TOO_DEEP));
    if (decoder->layout->error)
        return part;
    fail(decoder, ofs_contents_get(type, &contents));
    decoder->depth++;
    if (!decoder->layout->error)
        part =
            contents.type_count ? decode_derived(decoder, &contents) : decode_basic(decoder, type);
    decoder->depth--;
    ofs_contents_free(&contents);
    if (!decoder->external && !decoder->layout->error) {
        fail(decoder, ofs_mpi(PMPI_Type_get_extent_x(type, &lower, &extent)));
        part.extent = scale(decoder, extent, 1, 0);
    }
    return part;
}

ofs_error ofs_decode(MPI_Datatype type, const struct ofs_datarep *datarep,
                     struct ofs_layout **layout)
{
    struct decoder decoder = {.layout = ofs_layout_new(),
                              .external = datarep->kind == OFS_NATIVE ? NULL : datarep};

    *layout = NULL;
    if (!decoder.layout)
        return ofs_fail(OFS_E_MEMORY);

    struct decoded part = decode(&decoder, type);
    tdestroy(decoder.members, free_member);

    ofs_error error = decoder.layout->error;
    decoder.layout->root = part.shape;
    decoder.layout->extent = part.extent;
    if (error)
        ofs_layout_release(decoder.layout);
    else
        *layout = decoder.layout;
    return error;
}

static int forget(MPI_Datatype type, int key, void *layout, void *unused)
{
    (void)type, (void)key, (void)unused;
    ofs_layout_release(layout);
    return MPI_SUCCESS;
}

ofs_error ofs_decode_cached(MPI_Datatype type, struct ofs_layout **layout)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int key = MPI_KEYVAL_INVALID;
    ofs_error error = OFS_OK;
    int found = 0;

    pthread_mutex_lock(&mutex);
    if (key == MPI_KEYVAL_INVALID)
        error = ofs_mpi(PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &key, NULL));
    if (!error)
        error = ofs_mpi(PMPI_Type_get_attr(type, key, layout, &found));
    if (!error && !found) {
        error = ofs_decode(type, &ofs_native, layout);
        found = !error && PMPI_Type_set_attr(type, key, *layout) == MPI_SUCCESS;
    }
    if (found)
        ofs_layout_retain(*layout);
    pthread_mutex_unlock(&mutex);
    return error;
}
