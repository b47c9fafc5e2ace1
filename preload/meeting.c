/* Where all ranks of a file come together in the program's own barrier or broadcast, the writes
 * that they have kept go as one two-phase write, and nobody waits for the storage.
 *
 * A rank cannot know what the others have kept, so they ask each other first, on the program's
 * communicator. All must do so at the same calls, whatever their other threads are doing. An open
 * is in order with the calls on its own communicator, which it makes a venue. On MPI_COMM_WORLD the
 * ranks agree on the number of a barrier from which they ask. */
#include "face.h"

#include <sched.h>

FACE_WRAPS(MPI_Barrier)
FACE_WRAPS(MPI_Bcast)
FACE_HOST(PMPI_Allreduce)

/* A venue's attribute is an even number of its own, plus this while it may have an open file.
 * Asking takes the place of a barrier, but it makes a broadcast dearer. */
enum {
    AT_BROADCASTS = 1
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct handle *guests;
static uintptr_t last_venue;
static atomic_int key = MPI_KEYVAL_INVALID;

static _Atomic int64_t world_barriers, world_asks_after = INT64_MAX;
static atomic_int world_is_undecided;

static int greatest(MPI_Comm comm, int64_t *values, int count)
{
    return host_PMPI_Allreduce()(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, comm);
}

/* 0 if it is no venue. */
static uintptr_t attribute_of(MPI_Comm comm)
{
    void *value = NULL;
    int found = false;

    if (key != MPI_KEYVAL_INVALID && comm != MPI_COMM_NULL)
        PMPI_Comm_get_attr(comm, key, (void *)&value, &found);
    return found ? (uintptr_t)value : 0;
}

/* 0 if it fails. */
static uintptr_t make_venue(MPI_Comm comm)
{
    uintptr_t venue = attribute_of(comm) & ~(uintptr_t)AT_BROADCASTS;
    int new_key;

    pthread_mutex_lock(&mutex);
    if (key == MPI_KEYVAL_INVALID &&
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &new_key, NULL) ==
            MPI_SUCCESS)
        key = new_key;
    if (!venue)
        venue = last_venue += 2;
    pthread_mutex_unlock(&mutex);
    return key != MPI_KEYVAL_INVALID &&
                   PMPI_Comm_set_attr(comm, key, (void *)(venue | AT_BROADCASTS)) == MPI_SUCCESS
               ? venue
               : 0;
}

static bool spans_world(MPI_Comm comm)
{
    int initialized = false, likeness = MPI_UNEQUAL;

    return PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized &&
           PMPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness) == MPI_SUCCESS &&
           likeness != MPI_UNEQUAL;
}

void face_invite(struct handle *handle, MPI_Comm comm)
{
    if (!ofs_holding(handle->file).id)
        return;

    uintptr_t venue = make_venue(comm);
    /* A barrier that begins meanwhile waits for the answer. All ranks are in this open, so that
     * comes. */
    world_is_undecided++;
    int64_t all[] = {!venue, !spans_world(comm), world_barriers};
    bool failed = greatest(comm, all, 3) != MPI_SUCCESS || all[0];

    pthread_mutex_lock(&mutex);
    if (!failed && !all[1])
        world_asks_after = ofs_min(world_asks_after, all[2]);
    world_is_undecided--;
    if (!failed) {
        handle->guest = (struct guest){venue, !all[1], pthread_self(), .next = guests};
        guests = handle;
    }
    pthread_mutex_unlock(&mutex);
    if (failed && attribute_of(comm))
        PMPI_Comm_delete_attr(comm, key);
}

/* Another thread's collective call on the file would cross a meeting, so one call ends them. */
void face_note_thread(struct handle *handle)
{
    if (pthread_equal(handle->guest.opener, pthread_self()))
        return;
    handle->guest.has_other_threads = true;
    while (handle->guest.is_meeting)
        sched_yield();
}

void face_dismiss(struct handle *handle)
{
    if (!handle->guest.venue)
        return;
    pthread_mutex_lock(&mutex);

    struct handle **link = &guests;
    while (*link != handle)
        link = &(*link)->guest.next;
    *link = handle->guest.next;
    pthread_mutex_unlock(&mutex);
    face_note_thread(handle);
}

/* What the ranks ask each other. */
enum {
    FILE_ID,
    HAS_GUESTS,
    NEEDS_RELEASE,
    ANSWERS
};

/* Finds the greatest id below `limit` of a file that some rank has writes of. */
static int ask(MPI_Comm comm, uintptr_t venue, int64_t limit, int64_t all[ANSWERS])
{
    all[FILE_ID] = all[HAS_GUESTS] = 0;
    all[NEEDS_RELEASE] = ofs_needs_release();
    pthread_mutex_lock(&mutex);
    for (const struct handle *handle = guests; handle; handle = handle->guest.next) {
        if (handle->guest.venue != venue && !(handle->guest.spans_world && comm == MPI_COMM_WORLD))
            continue;
        struct ofs_holding holding = ofs_holding(handle->file);
        if (holding.wants_to_share && holding.id < limit)
            all[FILE_ID] = ofs_max(all[FILE_ID], holding.id);
        all[HAS_GUESTS] |= handle->guest.venue == venue;
    }
    pthread_mutex_unlock(&mutex);
    return greatest(comm, all, ANSWERS);
}

/* The file, if this thread is the only one to have used it. Others now wait for the meeting. */
static struct handle *claim(int64_t id)
{
    pthread_mutex_lock(&mutex);

    struct handle *handle = guests;
    while (handle && !(ofs_holding(handle->file).id == id &&
                       pthread_equal(handle->guest.opener, pthread_self())))
        handle = handle->guest.next;
    if (handle)
        handle->guest.is_meeting = true;
    if (handle && handle->guest.has_other_threads) {
        handle->guest.is_meeting = false;
        handle = NULL;
    }
    pthread_mutex_unlock(&mutex);
    return handle;
}

/* One rank may have started a nonblocking collective before this call, and another may after it. */
static int share(MPI_Comm comm, int64_t id)
{
    struct handle *handle = claim(id);
    int64_t collectives = handle ? ofs_holding(handle->file).collectives : 0;
    int64_t all[] = {!handle, collectives, -collectives};
    int code = greatest(comm, all, 3);

    if (handle && code == MPI_SUCCESS && !all[0] && all[1] == -all[2])
        ofs_share(handle->file);
    if (handle)
        handle->guest.is_meeting = false;
    return code;
}

/* Leaves the last answers in `all`. */
static int meet(MPI_Comm comm, uintptr_t attribute, int64_t all[ANSWERS])
{
    uintptr_t venue = attribute & ~(uintptr_t)AT_BROADCASTS;
    int code = ask(comm, venue, INT64_MAX, all);

    while (code == MPI_SUCCESS && all[FILE_ID] && (code = share(comm, all[FILE_ID])) == MPI_SUCCESS)
        code = ask(comm, venue, all[FILE_ID], all);
    if (code == MPI_SUCCESS && attribute != venue && !all[HAS_GUESTS])
        code = PMPI_Comm_set_attr(comm, key, (void *)venue);
    return code;
}

static bool world_asks(void)
{
    int64_t number = ++world_barriers;

    while (world_is_undecided > 0)
        sched_yield();
    return number > world_asks_after;
}

int PMPI_Barrier(MPI_Comm comm)
{
    uintptr_t attribute = attribute_of(comm);
    int64_t all[ANSWERS];

    if ((comm == MPI_COMM_WORLD && world_asks()) || attribute) {
        int code = meet(comm, attribute, all);
        if (code != MPI_SUCCESS || !all[NEEDS_RELEASE])
            return code;
    }
    ofs_release(comm);
    return host_PMPI_Barrier()(comm);
}

static int before_broadcast(MPI_Comm comm)
{
    uintptr_t attribute = attribute_of(comm);
    int code =
        attribute & AT_BROADCASTS ? meet(comm, attribute, (int64_t[ANSWERS]){0}) : MPI_SUCCESS;

    ofs_release(comm);
    return code;
}

int PMPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int code = before_broadcast(comm);

    return code == MPI_SUCCESS ? host_PMPI_Bcast()(buffer, count, type, root, comm) : code;
}

#if MPI_VERSION >= 4
/* One rank's call of this may match another's of the last. */
FACE_WRAPS(MPI_Bcast_c)

int PMPI_Bcast_c(void *buffer, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int code = before_broadcast(comm);

    return code == MPI_SUCCESS ? host_PMPI_Bcast_c()(buffer, count, type, root, comm) : code;
}
#endif
