/* Nonblocking collectives: they never wait for another rank, and progress whatever ranks do. */
#include "slots.h"
#include "typemap.h"

#include <stdlib.h>

enum {
    N = 1500
};

/* One call's share of a file opened with open_cyclic. */
struct part {
    enum direction direction;
    struct slots slots;
    int *values;
    MPI_Request request;
};

static struct part start_part(MPI_File fh, enum direction direction, int index)
{
    struct part part = {direction, {index * N * ranks + rank, ranks, N}, NULL, MPI_REQUEST_NULL};
    part.values = new_values(part.slots);
    if (direction == WRITE)
        CHECK(MPI_File_iwrite_at_all(fh, index * N, part.values, N, MPI_INT, &part.request));
    else
        CHECK(MPI_File_iread_at_all(fh, index * N, part.values, N, MPI_INT, &part.request));
    return part;
}

static void finish_part(struct part *part)
{
    MPI_Status status;
    bool pending = part->request != MPI_REQUEST_NULL;
    if (CHECK(MPI_Wait(&part->request, &status)) && pending)
        EXPECT(bytes_in(&status), INTS(N));
    if (part->direction == WRITE)
        record(part->slots, WRITTEN);
    else
        expect_values(part->values, part->slots, old_value);
    free(part->values);
}

static void send_token(int to)
{
    CHECK(MPI_Ssend(NULL, 0, MPI_BYTE, to, 0, MPI_COMM_WORLD));
}

static void await_token(int from)
{
    CHECK(MPI_Recv(NULL, 0, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

/* Each rank calls only after its neighbour's call, and a test of it, have returned. */
static void start_in_turn(int step)
{
    int before = rank - step, after = rank + step;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 2 * N);
    for (enum direction direction = READ; direction <= WRITE; direction++) {
        int done = 0;
        await_token(before >= 0 && before < ranks ? before : MPI_PROC_NULL);
        struct part part = start_part(fh, direction, (int)direction);
        CHECK(MPI_Test(&part.request, &done, MPI_STATUS_IGNORE));
        send_token(after >= 0 && after < ranks ? after : MPI_PROC_NULL);
        finish_part(&part);
        barrier();
    }
    close_and_check(&fh);
}

static void returns_without_the_others(void)
{
    start_in_turn(1);
    start_in_turn(-1);
}

/* The first call of a job too, when nothing has been set up or cached. */
static void first_call_returns(void)
{
    start_in_turn(1);
}

/* Ranks test at their own pace while starting, and then wait in their own order. */
static void many_pending(void)
{
    enum {
        PARTS = 7
    };
    struct dice dice = {(uint64_t)rank};
    struct part parts[PARTS];
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", PARTS * N);
    for (int i = 0; i < PARTS; i++) {
        parts[i] = start_part(fh, i % 3 == 1 ? READ : WRITE, i);
        for (long tests = roll(&dice, 0, 30) * (rank % 2); tests > 0; tests--)
            CHECK(MPI_Test(&parts[roll(&dice, 0, i)].request, &(int){0}, MPI_STATUS_IGNORE));
    }
    for (int i = 0; i < PARTS; i++)
        finish_part(&parts[(PARTS - 1 + i * (1 + rank % (PARTS - 1))) % PARTS]);
    close_and_check(&fh);
}

static void blocking_call_while_pending(void)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 4 * N);
    struct part writing = start_part(fh, WRITE, 0), reading = start_part(fh, READ, 1);
    CHECK(try_write(fh, 2 * N, (struct slots){2 * N * ranks + rank, ranks, N}));
    CHECK(try_read(fh, 3 * N, (struct slots){3 * N * ranks + rank, ranks, N}, old_value));
    finish_part(&reading);
    finish_part(&writing);
    close_and_check(&fh);
}

/* Order matters only within a handle, so ranks may start and finish two handles' calls crosswise.
 */
static void two_handles_crosswise(void)
{
    MPI_File handles[2] = {open_cyclic(MPI_MODE_RDONLY, "", 2 * N), open_file(MPI_MODE_RDONLY, "")};
    struct part parts[2];
    set_cyclic_view(handles[1], ranks);
    for (int i = 0; i < 2; i++)
        parts[i] = start_part(handles[(i + rank) % 2], READ, (i + rank) % 2);
    for (int i = 0; i < 2; i++)
        finish_part(&parts[i]);
    for (int i = 0; i < 2; i++)
        CHECK(MPI_File_close(&handles[i]));
}

/* The freed type's handle and memory are used again at once, for another shape. */
static void datatype_freed_meanwhile(void)
{
    static int spaced[2 * N];
    struct slots slots = cyclic(ranks, N);
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", N);
    for (enum direction direction = READ; direction <= WRITE; direction++) {
        MPI_Request request;
        MPI_Datatype type = committed(every_nth_int(2));
        if (direction == WRITE)
            CHECK(MPI_File_iwrite_at_all(fh, 0, spaced, N, type, &request));
        else
            CHECK(MPI_File_iread_at_all(fh, 0, spaced, N, type, &request));
        CHECK(MPI_Type_free(&type));
        type = committed(every_nth_int(5));
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK(MPI_Type_free(&type));
        for (int i = 0; direction == READ && i < N; i++) {
            EXPECT(spaced[2 * i], old_value(i * ranks + rank));
            spaced[2 * i] = new_value(i * ranks + rank);
        }
    }
    record(slots, WRITTEN);
    close_and_check(&fh);
}

/* A call that fails counts as the end. */
static bool completes(int method, MPI_Request *request, MPI_Status *status)
{
    int done = 0, index = 0;
    switch (method) {
        case 0:
            return !CHECK(MPI_Test(request, &done, status)) || done;
        case 1:
            return !CHECK(MPI_Testall(1, request, &done, status)) || done;
        case 2:
            return !CHECK(MPI_Testany(1, request, &index, &done, status)) || done;
        case 3:
            return !CHECK(MPI_Testsome(1, request, &done, &index, status)) || done;
        case 4:
            return !CHECK(MPI_Request_get_status(*request, &done, status)) || done;
        case 5:
            CHECK(MPI_Waitany(1, request, &index, status));
            return true;
        default:
            return !CHECK(MPI_Waitsome(1, request, &done, &index, status)) || done;
    }
}

static void every_completion_call(void)
{
    enum {
        METHODS = 7
    };
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", METHODS * N);
    for (int method = 0; method < METHODS; method++) {
        set_context("every_completion_call, method %d", method);
        struct part part = start_part(fh, method % 2 ? READ : WRITE, method);
        MPI_Status status = {0};
        /* The call must overwrite this, and not pass on what the one before it left. */
        CHECK(MPI_Status_set_elements(&status, MPI_BYTE, 1));
        while (!completes(method, &part.request, &status))
            continue;
        EXPECT(bytes_in(&status), INTS(N));
        finish_part(&part);
    }
    close_and_check(&fh);
}

/* One rank sits in another MPI call, which ends only when the others' waits have. */
static void progress_while_blocked(void)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 8 * N);
    for (int turn = 0; turn < 8; turn++) {
        int sitter = turn & 1 ? ranks - 1 : 0, sender = ranks - 1 - sitter;
        bool in_barrier = turn & 2;
        struct part part = start_part(fh, turn & 4 ? READ : WRITE, turn);
        if (rank != sitter)
            finish_part(&part);
        if (in_barrier)
            barrier();
        else if (rank == sitter)
            await_token(sender);
        else if (rank == sender)
            send_token(sitter);
        if (rank == sitter)
            finish_part(&part);
    }
    close_and_check(&fh);
}

static void split_ends_while_blocked(void)
{
    struct slots slots = cyclic(ranks, N);
    int *values = new_values(slots);
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", N);
    CHECK(MPI_File_write_at_all_begin(fh, 0, values, N, MPI_INT));
    await_token(rank == 1 ? 0 : MPI_PROC_NULL);
    CHECK(MPI_File_write_at_all_end(fh, values, MPI_STATUS_IGNORE));
    send_token(rank == 0 ? 1 : MPI_PROC_NULL);
    record(slots, WRITTEN);
    free(values);
    close_and_check(&fh);
}

/* The driver's messages never match the program's receives. */
static void wildcard_receive_is_undisturbed(void)
{
    MPI_Request receive;
    int done = 0;
    CHECK(MPI_Irecv(&done, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &receive));
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", N);
    struct part part = start_part(fh, WRITE, 0);
    finish_part(&part);
    close_and_check(&fh);
    CHECK(MPI_Test(&receive, &done, MPI_STATUS_IGNORE));
    if (EXPECT(done, 0))
        send_token(rank);
    CHECK(MPI_Wait(&receive, MPI_STATUS_IGNORE));
}

/* File I/O cannot be cancelled, and a copy of a datatype does not share what was decoded of it. */
static void cancel_and_copied_type(void)
{
    const struct slots own = cyclic(ranks, 100);
    int *values = new_values(own), cancelled = 1;
    MPI_Datatype type = committed(int_run(100)), copy;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 100);
    CHECK(MPI_File_write_at(fh, 0, values, 1, type, MPI_STATUS_IGNORE));
    CHECK(MPI_Type_dup(type, &copy));
    CHECK(MPI_Type_free(&type));
    CHECK(MPI_File_iwrite_at_all(fh, 0, values, 1, copy, &request));
    CHECK(MPI_Cancel(&request));
    CHECK(MPI_Wait(&request, &status));
    CHECK(MPI_Test_cancelled(&status, &cancelled));
    EXPECT(cancelled, 0);
    CHECK(MPI_Type_free(&copy));
    record(own, WRITTEN);
    free(values);
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(first_call_returns, ONCE, 2),
        CASE(returns_without_the_others, EACH_TUNING, 2),
        CASE(many_pending, EACH_TUNING, 1),
        CASE(blocking_call_while_pending, EACH_WAY, 1),
        CASE(two_handles_crosswise, EACH_TUNING, 2),
        CASE(datatype_freed_meanwhile, EACH_TUNING, 1),
        CASE(cancel_and_copied_type, ONCE, 1),
        CASE(every_completion_call, EACH_TUNING, 1),
        CASE(progress_while_blocked, EACH_TUNING, 2),
        CASE(split_ends_while_blocked, EACH_TUNING, 2),
        CASE(wildcard_receive_is_undisturbed, EACH_TUNING, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
