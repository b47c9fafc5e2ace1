/*
 * Makes the calls that whole applications do, and prints the seconds from open to close.
 *
 *   PROGRAM SHAPE write|read PATH [SCALE [CHANGE...]]
 *
 * A read checks every value of the file that a write left. SCALE multiplies each rank's columns.
 * apps.sh says what each shape stands for. A CHANGE follows a piece of the report's advice:
 * collective, joined, collective_metadata or alignment=BYTES.
 */
#include "apps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct application application;
static long file_ints;
static double scale = 1;
static bool all_collective;

void demand(bool right, const char *what)
{
    if (right)
        return;
    fprintf(stderr, "apps: rank %d: %s\n", application.rank, what);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void add(int times, struct array array)
{
    if (!array.common || array.collective)
        array.columns = (long)((double)array.columns * scale);
    array.collective |= all_collective && !array.common;
    for (long unit = application.alignment / (long)sizeof(int); times > 0; times--) {
        if (unit && !array.common)
            file_ints = (file_ints + unit - 1) / unit * unit;
        array.place = file_ints;
        application.arrays[application.count++] = array;
        file_ints += array.rows * array.columns * (array.common ? 1 : application.ranks);
    }
}

static void add_common(long ints)
{
    add(1, (struct array){1, ints, .common = true});
}

static void plan_metadata(void)
{
    const int pieces = 200;
    long stride = (long)(2500 * scale);

    if (application.writing)
        add_common(pieces * stride);
    for (int i = 0; !application.writing && i < pieces; i++) {
        file_ints = i * 77 % pieces * stride;
        add_common(128);
    }
}

static void plan(const char *shape)
{
    if (strstr(" vars edges flash rows slab ", shape))
        add_common(596);
    for (int i = 0; strcmp(shape, " vars ") == 0 && i < 12; i++) {
        add(7, (struct array){100, 60, .collective = true});
        add(1, (struct array){3400, 60, .collective = true});
    }
    for (int i = 0; strcmp(shape, " datasets ") == 0 && i < 4; i++) {
        add_common(512);
        add(4, (struct array){512, 256, .collective = true});
    }
    if (strcmp(shape, " edges ") == 0)
        add(2, (struct array){1, 4 << 20, .collective = true});
    else if (strcmp(shape, " hard ") == 0)
        add(100, (struct array){1, 11752, .collective = true});
    else if (strcmp(shape, " flash ") == 0)
        add(24, (struct array){1, 82944, .then_meets = true});
    else if (strcmp(shape, " rows ") == 0)
        add(128, (struct array){1, 4000, .collective = false});
    else if (strcmp(shape, " slab ") == 0)
        add(1, (struct array){2048, 500, .collective = false});
    else if (strcmp(shape, " table ") == 0)
        add(1, (struct array){1, 4 << 20, .collective = true, .common = true});
    else if (strcmp(shape, " meta ") == 0)
        plan_metadata();
    else if (strcmp(shape, " open ") == 0)
        add_common(1);
    demand(application.count > 0, "there is no such shape");
}

/* Each value is its own place plus 1. */
static void fill_or_check(struct array *array, bool checks)
{
    long width = array->columns * (array->common ? 1 : application.ranks);
    long first = array->place + 1 + (array->common ? 0 : application.rank * array->columns);

    if (!checks)
        array->values = calloc((size_t)(array->rows * array->columns) + 1, sizeof(int));
    demand(array->values, "out of memory");
    for (long row = 0; row < array->rows; row++) {
        int *values = array->values + row * array->columns;
        for (long column = 0; column < array->columns; column++) {
            int value = (int)(first + row * width + column);
            if (checks)
                demand(values[column] == value, "a value is wrong");
            else
                values[column] = application.writing ? value : 0;
        }
    }
}

static void take_change(const char *word)
{
    const char *alignment = "alignment=";

    if (strcmp(word, "collective") == 0)
        all_collective = true;
    else if (strcmp(word, "joined") == 0)
        application.joins = true;
    else if (strcmp(word, "collective_metadata") == 0)
        application.collective_metadata = true;
    else if (strncmp(word, alignment, strlen(alignment)) == 0)
        application.alignment = strtol(word + strlen(alignment), NULL, 10);
    else
        demand(false, "there is no such change");
}

int main(int argc, char **argv)
{
    char shape[32];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &application.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &application.ranks);
    demand(argc >= 4, "usage: PROGRAM SHAPE write|read PATH [SCALE [CHANGE...]]");
    application.writing = strcmp(argv[2], "write") == 0;
    application.path = argv[3];
    scale = argc > 4 ? strtod(argv[4], NULL) : 1;
    for (int i = 5; i < argc; i++)
        take_change(argv[i]);
    snprintf(shape, sizeof shape, " %s ", argv[1]);
    plan(shape);
    for (int i = 0; i < application.count; i++)
        fill_or_check(&application.arrays[i], false);

    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    for (int opens = strcmp(argv[1], "open") == 0 ? 20 : 1; opens > 0; opens--)
        run_application(&application);
    MPI_Pcontrol(2); /* the model waits for the storage, since ROMIO 4.0's lustre: does not sync */
    MPI_Barrier(MPI_COMM_WORLD);

    double seconds = MPI_Wtime() - began;
    for (int i = 0; i < application.count; i++) {
        fill_or_check(&application.arrays[i], true);
        free(application.arrays[i].values);
    }
    if (application.rank == 0)
        printf("%.3f\n", seconds);
    return MPI_Finalize();
}
