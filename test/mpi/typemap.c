#include "typemap.h"
#include "expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCKS = 5,
    MOST_DIMENSIONS = 3,
    MOST_ELEMENTS = 600,
    MOST_SPAN = 40000
};

/* Makes the plain call or its large-count form. */
#if MPI_VERSION >= 4
#define EITHER(recipe, plain, large) CHECK(one_in((recipe)->dice, 3) ? (large) : (plain))
#else
#define EITHER(recipe, plain, large) CHECK(plain)
#endif
#define SAME_ARGUMENTS(recipe, name, ...) EITHER(recipe, name(__VA_ARGS__), name##_c(__VA_ARGS__))

struct recipe {
    struct dice *dice;
    enum use use;
    int unit;
};

/* One argument list in each width that the constructors take. */
struct list {
    int ints[MOST_BLOCKS];
    MPI_Aint aints[MOST_BLOCKS];
    MPI_Count counts[MOST_BLOCKS];
};

static struct typemap nested(const struct recipe *recipe, int depth);

long roll(struct dice *dice, long least, long most)
{
    uint64_t mixed = dice->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return least + (long)((mixed ^ (mixed >> 31)) % (uint64_t)(most - least + 1));
}

bool one_in(struct dice *dice, long n)
{
    return roll(dice, 1, n) == 1;
}

static void put(struct list *list, int index, MPI_Aint value)
{
    list->ints[index] = (int)value;
    list->aints[index] = value;
    list->counts[index] = value;
}

/* ---- Type maps ---- */

static void add_element(struct typemap *map, MPI_Aint at, int bytes)
{
    if (map->count == map->room) {
        map->room = 2 * map->room + 8;
        struct element *grown = realloc(map->elements, (size_t)map->room * sizeof *grown);
        REQUIRE(grown != NULL);
        map->elements = grown;
    }
    map->elements[map->count++] = (struct element){at, bytes};
}

static void add_block(struct typemap *map, const struct typemap *child, MPI_Aint at, long copies)
{
    for (long copy = 0; copy < copies; copy++)
        for (long i = 0; i < child->count; i++)
            add_element(map, at + copy * child->extent + child->elements[i].at,
                        child->elements[i].bytes);
}

static void measure(struct typemap *map)
{
    MPI_Aint lower_bound = 0;
    MPI_Count size_by_mpi = 0;
    map->size = map->low = map->high = 0;
    for (long i = 0; i < map->count; i++) {
        struct element element = map->elements[i];
        map->size += element.bytes;
        if (i == 0 || element.at < map->low)
            map->low = element.at;
        if (i == 0 || element.at + element.bytes > map->high)
            map->high = element.at + element.bytes;
    }
    CHECK(MPI_Type_get_extent(map->type, &lower_bound, &map->extent));
    CHECK(MPI_Type_size_x(map->type, &size_by_mpi));
    EXPECT(size_by_mpi, map->size);
}

static void name_type(struct typemap *map, const char *constructor, const struct typemap *child)
{
    char text[sizeof map->text];
    FORMAT(text, "%s[%ld/%ld](%.300s)", constructor, (long)map->size, (long)map->extent,
           child->text);
    memcpy(map->text, text, sizeof text);
}

void free_type(struct typemap *map)
{
    if (!map->predefined)
        CHECK(MPI_Type_free(&map->type));
    free(map->elements);
    map->elements = NULL;
}

void resize_type(struct typemap *map, MPI_Aint lower_bound, MPI_Aint extent)
{
    MPI_Datatype old = map->type;
    CHECK(MPI_Type_create_resized(old, lower_bound, extent, &map->type));
    CHECK(MPI_Type_commit(&map->type));
    if (!map->predefined)
        CHECK(MPI_Type_free(&old));
    map->predefined = false;
    measure(map);
    name_type(map, "resized", map);
}

MPI_Aint *displacements(const struct typemap *map, MPI_Aint first, MPI_Aint count)
{
    MPI_Aint *result = allocate((size_t)count, sizeof *result);
    if (count == 0)
        return result;
    MPI_Aint index = -(first % map->size);
    for (MPI_Aint tile = first / map->size; index < count; tile++)
        for (long i = 0; i < map->count; i++)
            for (int byte = 0; byte < map->elements[i].bytes; byte++, index++)
                if (index >= 0 && index < count)
                    result[index] = tile * map->extent + map->elements[i].at + byte;
    return result;
}

/* ---- Leaves ---- */

MPI_Datatype unit_type(int unit)
{
    if (unit == 1)
        return MPI_BYTE;
    return unit == 4 ? MPI_INT32_T : MPI_DOUBLE;
}

/* The int of a pair follows the first member, on its own alignment. */
static struct typemap leaf(const struct recipe *recipe)
{
    const struct {
        MPI_Datatype type;
        int bytes;
        bool pair;
        const char *name;
    } leaves[] = {
        {unit_type(recipe->unit), recipe->unit, false, "unit"},
        {MPI_CHAR, 1, false, "char"},
        {MPI_SHORT, sizeof(short), false, "short"},
        {MPI_INT, sizeof(int), false, "int"},
        {MPI_FLOAT, sizeof(float), false, "float"},
        {MPI_DOUBLE, sizeof(double), false, "double"},
        {MPI_LONG_DOUBLE, sizeof(long double), false, "long_double"},
        {MPI_C_DOUBLE_COMPLEX, 2 * sizeof(double), false, "complex"},
        {MPI_SHORT_INT, sizeof(short), true, "short_int"},
        {MPI_2INT, sizeof(int), true, "2int"},
        {MPI_FLOAT_INT, sizeof(float), true, "float_int"},
        {MPI_LONG_INT, sizeof(long), true, "long_int"},
        {MPI_DOUBLE_INT, sizeof(double), true, "double_int"},
        {MPI_LONG_DOUBLE_INT, sizeof(long double), true, "long_double_int"},
    };
    long pick = 0;
    if (recipe->unit == 1)
        pick = roll(recipe->dice, 0, one_in(recipe->dice, 2) ? 3 : LENGTH(leaves) - 1);
    int bytes = leaves[pick].bytes, int_bytes = sizeof(int);
    struct typemap map = {.type = leaves[pick].type, .predefined = true};
    add_element(&map, 0, bytes);
    if (leaves[pick].pair)
        add_element(&map, bytes < int_bytes ? int_bytes : bytes, int_bytes);
    measure(&map);
    FORMAT(map.text, "%s", leaves[pick].name);
    return map;
}

struct typemap byte_run(int bytes, MPI_Aint extent)
{
    struct typemap map = {.text = "bytes"};
    CHECK(MPI_Type_contiguous(bytes, MPI_BYTE, &map.type));
    add_element(&map, 0, bytes);
    resize_type(&map, 0, extent);
    return map;
}

struct typemap byte_pieces(struct element *pieces, long count)
{
    struct typemap map = {.elements = pieces, .count = count, .room = count, .text = "pieces"};
    int *lengths = allocate((size_t)count, sizeof *lengths);
    MPI_Aint *starts = allocate((size_t)count, sizeof *starts);
    for (long i = 0; i < count; i++) {
        lengths[i] = pieces[i].bytes;
        starts[i] = pieces[i].at;
    }
    CHECK(MPI_Type_create_hindexed((int)count, lengths, starts, MPI_BYTE, &map.type));
    CHECK(MPI_Type_commit(&map.type));
    measure(&map);
    free(lengths);
    free(starts);
    return map;
}

/* ---- Constructors ---- */

typedef const char *constructor(const struct recipe *recipe, struct typemap *map,
                                const struct typemap *child);

static int block_length(const struct recipe *recipe)
{
    if (one_in(recipe->dice, 10))
        return 0;
    return (int)roll(recipe->dice, 1, one_in(recipe->dice, 6) ? 20 : 3);
}

/* The space after a block: often none, and in a view for reading sometimes an overlap. */
static long gap(const struct recipe *recipe)
{
    if (recipe->use == READ_VIEW && one_in(recipe->dice, 3))
        return -1;
    if (one_in(recipe->dice, 3))
        return 0;
    return roll(recipe->dice, 1, one_in(recipe->dice, 8) ? 60 : 4);
}

static bool backwards(const struct recipe *recipe)
{
    return recipe->use == IN_MEMORY && one_in(recipe->dice, 4);
}

static const char *duplicate(const struct recipe *recipe, struct typemap *map,
                             const struct typemap *child)
{
    (void)recipe;
    CHECK(MPI_Type_dup(child->type, &map->type));
    add_block(map, child, 0, 1);
    return "dup";
}

static const char *contiguous(const struct recipe *recipe, struct typemap *map,
                              const struct typemap *child)
{
    int count = block_length(recipe);
    SAME_ARGUMENTS(recipe, MPI_Type_contiguous, count, child->type, &map->type);
    add_block(map, child, 0, count);
    return "contiguous";
}

static const char *resized(const struct recipe *recipe, struct typemap *map,
                           const struct typemap *child)
{
    MPI_Aint lower_bound = one_in(recipe->dice, 2) ? 0 : roll(recipe->dice, -5, 5) * recipe->unit;
    MPI_Aint extent = child->high - child->low + gap(recipe) * recipe->unit;
    /* A short extent interleaves the copies, as when a matrix is transposed. */
    if (recipe->use == IN_MEMORY && child->count > 0 && one_in(recipe->dice, 4))
        extent = child->elements[0].bytes;
    if (backwards(recipe))
        extent = -extent;
    SAME_ARGUMENTS(recipe, MPI_Type_create_resized, child->type, lower_bound, extent, &map->type);
    add_block(map, child, 0, 1);
    return "resized";
}

static const char *vector(const struct recipe *recipe, struct typemap *map,
                          const struct typemap *child)
{
    bool in_bytes = one_in(recipe->dice, 2);
    int count = block_length(recipe) * (int)roll(recipe->dice, 1, 3);
    int length = block_length(recipe);
    MPI_Aint step = in_bytes ? 1 : child->extent;
    MPI_Aint stride = length + gap(recipe);
    if (in_bytes)
        stride = length * child->extent + gap(recipe) * recipe->unit;
    if (backwards(recipe))
        stride = -stride;
    if (in_bytes)
        SAME_ARGUMENTS(recipe, MPI_Type_create_hvector, count, length, stride, child->type,
                       &map->type);
    else
        SAME_ARGUMENTS(recipe, MPI_Type_vector, count, length, (int)stride, child->type,
                       &map->type);
    for (int i = 0; i < count; i++)
        add_block(map, child, i * stride * step, length);
    return in_bytes ? "hvector" : "vector";
}

struct blocks {
    int count;
    struct list lengths, starts;
};

/* Lays out blocks of items `width` wide with gaps in multiples of `step`. */
static struct blocks random_blocks(const struct recipe *recipe, bool equal, MPI_Aint width,
                                   MPI_Aint step)
{
    struct blocks blocks = {.count = (int)roll(recipe->dice, 1, MOST_BLOCKS)};
    bool reversed = backwards(recipe);
    int length = block_length(recipe);
    MPI_Aint at = roll(recipe->dice, recipe->use == IN_MEMORY ? -20 : 0, 3) * step;
    for (int i = 0; i < blocks.count; i++) {
        int index = reversed ? blocks.count - 1 - i : i;
        if (!equal)
            length = block_length(recipe);
        put(&blocks.lengths, index, length);
        put(&blocks.starts, index, at);
        at += length * width + gap(recipe) * step;
    }
    return blocks;
}

static void add_blocks(struct typemap *map, const struct typemap *child,
                       const struct blocks *blocks, MPI_Aint step)
{
    for (int i = 0; i < blocks->count; i++)
        add_block(map, child, blocks->starts.aints[i] * step, blocks->lengths.ints[i]);
}

static const char *indexed(const struct recipe *recipe, struct typemap *map,
                           const struct typemap *child)
{
    bool equal = one_in(recipe->dice, 2);
    struct blocks b = random_blocks(recipe, equal, 1, 1);
    MPI_Datatype old = child->type, *new = &map->type;
    if (equal)
        EITHER(
            recipe,
            MPI_Type_create_indexed_block(b.count, b.lengths.ints[0], b.starts.ints, old, new),
            MPI_Type_create_indexed_block_c(b.count, b.lengths.ints[0], b.starts.counts, old, new));
    else
        EITHER(recipe, MPI_Type_indexed(b.count, b.lengths.ints, b.starts.ints, old, new),
               MPI_Type_indexed_c(b.count, b.lengths.counts, b.starts.counts, old, new));
    add_blocks(map, child, &b, child->extent);
    return equal ? "indexed_block" : "indexed";
}

static const char *hindexed(const struct recipe *recipe, struct typemap *map,
                            const struct typemap *child)
{
    bool equal = one_in(recipe->dice, 2);
    struct blocks b = random_blocks(recipe, equal, child->extent, recipe->unit);
    MPI_Datatype old = child->type, *new = &map->type;
    if (equal)
        EITHER(recipe,
               MPI_Type_create_hindexed_block(b.count, b.lengths.ints[0], b.starts.aints, old, new),
               MPI_Type_create_hindexed_block_c(b.count, b.lengths.ints[0], b.starts.counts, old,
                                                new));
    else
        EITHER(recipe, MPI_Type_create_hindexed(b.count, b.lengths.ints, b.starts.aints, old, new),
               MPI_Type_create_hindexed_c(b.count, b.lengths.counts, b.starts.counts, old, new));
    add_blocks(map, child, &b, 1);
    return equal ? "hindexed_block" : "hindexed";
}

static const char *structure(const struct recipe *recipe, struct typemap *map,
                             const struct typemap *child)
{
    struct typemap other = nested(recipe, (int)roll(recipe->dice, 0, 1));
    struct blocks b = {.count = (int)roll(recipe->dice, 1, MOST_BLOCKS)};
    MPI_Datatype types[MOST_BLOCKS];
    MPI_Aint at = roll(recipe->dice, recipe->use == IN_MEMORY ? -20 : 0, 3) * recipe->unit;
    for (int i = 0; i < b.count; i++) {
        const struct typemap *member = i > 0 && one_in(recipe->dice, 2) ? &other : child;
        int length = block_length(recipe);
        /* Closing up to the member's data can make its own displacement negative. */
        put(&b.starts, i, at - member->low);
        put(&b.lengths, i, length);
        types[i] = member->type;
        add_block(map, member, at - member->low, length);
        if (length > 0)
            at += (length - 1) * member->extent + member->high - member->low;
        at += gap(recipe) * recipe->unit;
    }
    EITHER(recipe,
           MPI_Type_create_struct(b.count, b.lengths.ints, b.starts.aints, types, &map->type),
           MPI_Type_create_struct_c(b.count, b.lengths.counts, b.starts.counts, types, &map->type));
    free_type(&other);
    return "struct";
}

enum {
    LONGEST_SIDE = 9
};

struct grid {
    int dimensions, order;
    struct list sizes;
    bool chosen[MOST_DIMENSIONS][LONGEST_SIDE];
};

static struct grid random_grid(const struct recipe *recipe)
{
    struct grid grid = {.dimensions = (int)roll(recipe->dice, 1, MOST_DIMENSIONS)};
    grid.order = one_in(recipe->dice, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int d = 0; d < grid.dimensions; d++)
        put(&grid.sizes, d, roll(recipe->dice, 1, LONGEST_SIDE + 1 - grid.dimensions));
    return grid;
}

/* Adds, in storage order, the cells whose coordinates are all chosen. */
static void add_cells(struct typemap *map, const struct typemap *child, const struct grid *grid)
{
    int cells = 1;
    for (int d = 0; d < grid->dimensions; d++)
        cells *= grid->sizes.ints[d];
    for (int cell = 0; cell < cells; cell++) {
        bool chosen = true;
        for (int i = 0, rest = cell; i < grid->dimensions; i++) {
            int d = grid->order == MPI_ORDER_C ? grid->dimensions - 1 - i : i;
            chosen &= grid->chosen[d][rest % grid->sizes.ints[d]];
            rest /= grid->sizes.ints[d];
        }
        add_block(map, child, cell * child->extent, chosen);
    }
}

static const char *subarray(const struct recipe *recipe, struct typemap *map,
                            const struct typemap *child)
{
    struct grid grid = random_grid(recipe);
    struct list parts, starts;
    for (int d = 0; d < grid.dimensions; d++) {
        put(&parts, d, roll(recipe->dice, 1, grid.sizes.ints[d]));
        put(&starts, d, roll(recipe->dice, 0, grid.sizes.ints[d] - parts.ints[d]));
        for (int i = 0; i < parts.ints[d]; i++)
            grid.chosen[d][starts.ints[d] + i] = true;
    }
    EITHER(recipe,
           MPI_Type_create_subarray(grid.dimensions, grid.sizes.ints, parts.ints, starts.ints,
                                    grid.order, child->type, &map->type),
           MPI_Type_create_subarray_c(grid.dimensions, grid.sizes.counts, parts.counts,
                                      starts.counts, grid.order, child->type, &map->type));
    add_cells(map, child, &grid);
    return "subarray";
}

static const char *darray(const struct recipe *recipe, struct typemap *map,
                          const struct typemap *child)
{
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct grid grid = random_grid(recipe);
    int kind[MOST_DIMENSIONS], argument[MOST_DIMENSIONS], processes[MOST_DIMENSIONS];
    int everyone = 1, me = 0;
    for (int d = 0; d < grid.dimensions; d++) {
        int size = grid.sizes.ints[d];
        kind[d] = kinds[roll(recipe->dice, 0, 2)];
        processes[d] = kind[d] == MPI_DISTRIBUTE_NONE ? 1 : (int)roll(recipe->dice, 1, 3);
        int block = kind[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + processes[d] - 1) / processes[d];
        int coordinate = (int)roll(recipe->dice, 0, processes[d] - 1);
        argument[d] = MPI_DISTRIBUTE_DFLT_DARG;
        if (kind[d] != MPI_DISTRIBUTE_NONE && one_in(recipe->dice, 2))
            argument[d] = block += (int)roll(recipe->dice, 0, 2);
        for (int i = 0; i < size; i++)
            grid.chosen[d][i] = i / block % processes[d] == coordinate;
        me = me * processes[d] + coordinate;
        everyone *= processes[d];
    }
    EITHER(recipe,
           MPI_Type_create_darray(everyone, me, grid.dimensions, grid.sizes.ints, kind, argument,
                                  processes, grid.order, child->type, &map->type),
           MPI_Type_create_darray_c(everyone, me, grid.dimensions, grid.sizes.counts, kind,
                                    argument, processes, grid.order, child->type, &map->type));
    add_cells(map, child, &grid);
    return "darray";
}

/* ---- Choosing legal types ---- */

/* The least displacement that may follow an element in a view. */
static MPI_Aint least_after(struct element element, enum use use)
{
    return use == READ_VIEW ? element.at : element.at + element.bytes;
}

static int by_displacement(const void *left, const void *right)
{
    const struct element *a = left, *b = right;
    return (a->at > b->at) - (a->at < b->at);
}

static bool is_legal(const struct typemap *map, enum use use)
{
    if (map->count > MOST_ELEMENTS || map->high - map->low > MOST_SPAN ||
        labs(map->extent) > MOST_SPAN)
        return false;
    if (use != IN_MEMORY && (map->low < 0 || map->extent < 0))
        return false;
    struct element elements[MOST_ELEMENTS];
    for (long i = 0; i < map->count; i++)
        elements[i] = map->elements[i];
    if (use == IN_MEMORY)
        qsort(elements, (size_t)map->count, sizeof *elements, by_displacement);
    for (long i = 1; i < map->count; i++)
        if (elements[i].at < least_after(elements[i - 1], use))
            return false;
    return true;
}

/* Leaves out what the MPI libraries themselves cannot construct. */
static bool can_build(constructor *build, const struct typemap *child)
{
    /* Open MPI refuses an array of empty items, and one that runs backwards is not defined. */
    if (build == subarray || build == darray)
        return child->size > 0 && child->extent > 0;
    /* MPICH 4.0's dataloop engine aborts in MPI_Type_commit. */
    return build != indexed || child->extent != 0;
}

static struct typemap nested(const struct recipe *recipe, int depth)
{
    static constructor *const constructors[] = {
        duplicate, contiguous, resized,   vector,   vector,
        indexed,   hindexed,   structure, subarray, darray,
    };
    if (depth == 0)
        return leaf(recipe);
    struct typemap child = nested(recipe, depth - 1);
    for (;;) {
        struct typemap map = {0};
        constructor *build = constructors[roll(recipe->dice, 0, LENGTH(constructors) - 1)];
        if (!can_build(build, &child))
            continue;
        const char *name = build(recipe, &map, &child);
        measure(&map);
        name_type(&map, name, &child);
        if (is_legal(&map, recipe->use)) {
            free_type(&child);
            return map;
        }
        free_type(&map);
    }
}

struct typemap random_type(struct dice *dice, enum use use, int unit)
{
    const struct recipe recipe = {dice, use, unit};
    struct typemap map = nested(&recipe, (int)roll(dice, 0, 5));
    while (map.size == 0) {
        free_type(&map);
        map = nested(&recipe, (int)roll(dice, 1, 5));
    }
    MPI_Aint next_tile = map.low + map.extent;
    if (use != IN_MEMORY &&
        (map.extent <= 0 || next_tile < least_after(map.elements[map.count - 1], use)))
        resize_type(&map, 0, map.high);
    if (!map.predefined)
        CHECK(MPI_Type_commit(&map.type));
    return map;
}
