#include "storage.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum key {
    SLOW,
    LATENCY,
    REVOKE,
    CALL,
    DIRTY,
    STREAM,
    LINK,
    SERVER,
    STRIPE,
    SERVERS,
    PPN,
    MAGIC,
    LOCK,
    KEYS
};

static const struct {
    const char *name;
    double least, most;
} keys[KEYS] = {
    [SLOW] = {"slow", 1e-6, 1e6},
    [LATENCY] = {"latency_ms", 0, 1e6},
    [REVOKE] = {"revoke_ms", 0, 1e6},
    [CALL] = {"call_us", 0, 1e6},
    [DIRTY] = {"dirty_mib", 0, 1e9},
    [STREAM] = {"stream_mib", 1e-6, 1e9},
    [LINK] = {"link_mib", 1e-6, 1e9},
    [SERVER] = {"server_mib", 1e-6, 1e9},
    [STRIPE] = {"stripe_kib", 1, 1 << 20},
    [SERVERS] = {"servers", 1, STORAGE_MOST_SERVERS},
    [PPN] = {"ppn", 1, INT_MAX},
    [MAGIC] = {"magic", 0, 0xFFFFFFFFF},
    [LOCK] = {"lock", LOCK_NONE, LOCK_OBJECT},
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* Returns -1 for what is not a value. */
static double parse_value(enum key key, const char *text)
{
    static const char *const units[] = {"none", "block", "object"};
    size_t length = strcspn(text, ",");
    char *end;

    if (key == LOCK) {
        for (enum lock_unit unit = LOCK_NONE; unit <= LOCK_OBJECT; unit++)
            if (is_word(text, length, units[unit]))
                return unit;
        return -1;
    }
    double value = strtod(text, &end);
    return length > 0 && end == text + length ? value : -1;
}

static bool parse_setting(const char *text, double *values)
{
    size_t length = strcspn(text, "=,");

    for (enum key key = 0; key < KEYS && text[length] == '='; key++) {
        if (is_word(text, length, keys[key].name)) {
            values[key] = parse_value(key, text + length + 1);
            return values[key] >= keys[key].least && values[key] <= keys[key].most;
        }
    }
    return false;
}

bool storage_parse(const char *text, struct constants *constants)
{
    const double mib = 1 << 20;
    double values[KEYS];

    for (enum key key = 0; key < KEYS; key++)
        values[key] = -1;
    for (; *(text += strspn(text, ",")); text += strcspn(text, ",")) {
        if (!parse_setting(text, values)) {
            fprintf(stderr, "model: cannot use '%.*s'\n", (int)strcspn(text, ","), text);
            return false;
        }
    }
    for (enum key key = 0; key < KEYS; key++) {
        if (values[key] < 0) {
            fprintf(stderr, "model: %s is not set\n", keys[key].name);
            return false;
        }
    }
    *constants = (struct constants){
        .latency = values[LATENCY] / 1e3 * values[SLOW],
        .revocation = values[REVOKE] / 1e3 * values[SLOW],
        .call = values[CALL] / 1e6 * values[SLOW],
        .dirty_seconds = values[DIRTY] / values[LINK] * values[SLOW],
        .stream_rate = values[STREAM] * mib / values[SLOW],
        .link_rate = values[LINK] * mib / values[SLOW],
        .server_rate = values[SERVER] * mib / values[SLOW],
        .stripe_bytes = (int64_t)values[STRIPE] << 10,
        .servers = (int)values[SERVERS],
        .ranks_per_node = (int)values[PPN],
        .statfs_type = (long)values[MAGIC],
        .lock_unit = (enum lock_unit)values[LOCK],
    };
    return true;
}

static struct lock *lock_ahead_of(struct storage *storage, uint64_t file, int64_t stripe)
{
    return &storage->locks_ahead[(storage_place(file) + (uint64_t)stripe) % STORAGE_LOCKS];
}

static struct lock *lock_of(struct storage *storage, const struct constants *constants,
                            uint64_t file, int64_t stripe)
{
    int64_t unit = constants->lock_unit == LOCK_OBJECT ? stripe % constants->servers : stripe;
    struct lock *ahead = lock_ahead_of(storage, file, stripe);

    if (ahead->held && ahead->file == file)
        return ahead;
    return &storage->locks[(storage_place(file) + (uint64_t)unit) % STORAGE_LOCKS];
}

static int64_t first_stripe(const struct constants *constants, const struct request *request)
{
    return request->offset / constants->stripe_bytes;
}

static int64_t end_stripe(const struct constants *constants, const struct request *request)
{
    return request->bytes > 0 ? (request->offset + request->bytes - 1) / constants->stripe_bytes + 1
                              : 0;
}

double storage_lock(struct storage *storage, const struct constants *constants,
                    const struct request *request)
{
    double held = request->began;

    if (constants->lock_unit == LOCK_NONE)
        return held;
    for (int64_t stripe = first_stripe(constants, request); stripe < end_stripe(constants, request);
         stripe++) {
        struct lock *lock = lock_of(storage, constants, request->file, stripe);
        double *server_free = &storage->server_free[stripe % constants->servers];
        bool is_known = lock->held && lock->file == request->file,
             revoked = is_known && lock->node != request->node;

        if (revoked) {
            *server_free =
                later(later(*server_free, request->began), lock->stored) + constants->revocation;
            held = later(held, *server_free);
            storage->revocations++;
        }
        if (revoked || (request->writing && !is_known))
            *lock = (struct lock){request->file, request->node, .held = request->writing};
    }
    return held;
}

double storage_lock_ahead(struct storage *storage, const struct constants *constants,
                          struct request request)
{
    int64_t first = first_stripe(constants, &request), end = end_stripe(constants, &request);
    int64_t asked = end - first < constants->servers ? end - first : constants->servers;

    request.writing = false; /* so that it takes no wider lock */
    double held = storage_lock(storage, constants, &request);
    for (int64_t stripe = first; stripe < end; stripe++)
        *lock_ahead_of(storage, request.file, stripe) =
            (struct lock){request.file, request.node, .held = true};
    return held + (double)asked * constants->latency;
}

void storage_hold_until(struct storage *storage, const struct constants *constants,
                        const struct request *request, double when)
{
    for (int64_t stripe = first_stripe(constants, request); stripe < end_stripe(constants, request);
         stripe++) {
        struct lock *lock = lock_of(storage, constants, request->file, stripe);
        lock->stored = later(lock->stored, when);
    }
}

static double cross_link(struct storage *storage, const struct constants *constants,
                         const struct request *request)
{
    double *link_free = &storage->link_free[request->node];

    storage->requests++;
    storage->bytes += request->bytes;
    return *link_free =
               later(*link_free, request->began) + (double)request->bytes / constants->link_rate;
}

static double cross_servers(struct storage *storage, const struct constants *constants,
                            const struct request *request)
{
    const int64_t end = request->offset + request->bytes;
    double done = request->began;

    for (int64_t at = request->offset, next; at < end; at = next) {
        int64_t stripe = at / constants->stripe_bytes;
        double *server_free = &storage->server_free[stripe % constants->servers];

        next = (stripe + 1) * constants->stripe_bytes;
        next = next < end ? next : end;
        *server_free =
            later(*server_free, request->began) + (double)(next - at) / constants->server_rate;
        done = later(done, *server_free);
    }
    return done;
}

double storage_move(struct storage *storage, const struct constants *constants,
                    const struct request *request)
{
    return later(cross_link(storage, constants, request),
                 cross_servers(storage, constants, request));
}

double storage_charge(struct storage *storage, const struct constants *constants,
                      struct request request)
{
    double streamed = request.began + (double)request.bytes / constants->stream_rate;

    storage_lock(storage, constants, &request);
    return later(cross_link(storage, constants, &request),
                 later(streamed, cross_servers(storage, constants, &request)) + constants->latency);
}
