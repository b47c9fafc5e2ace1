#define _GNU_SOURCE
#include "comm/handover.h"
#include "comm/segment.h"
#include "unit.h"

#include <errno.h>
#include <unistd.h>

enum {
    BYTES = 100,
    OTHER_USER = 12345
};

static struct ofs_invitation invitation;
static int memory, listener;

static bool begin(void)
{
    memory = ofs_segment_create(BYTES);
    listener = ofs_handover_listen(&invitation);
    return memory >= 0 && listener >= 0;
}

static void end(void)
{
    close(memory);
    close(listener);
}

/* What a connection gets. */
static int answered(int connection)
{
    int fd =
        ofs_handover_answer(listener, &invitation, memory) ? ofs_handover_take(connection) : -2;

    close(connection);
    return fd;
}

static void gives_the_same_memory(void)
{
    struct ofs_segment given, taken;
    int descriptors = open_descriptors();

    EXPECT(begin(), true);
    EXPECT(ofs_segment_map(&given, BYTES, memory), true);
    int fd = answered(ofs_handover_ask(&invitation));
    EXPECT(ofs_segment_map(&taken, BYTES, fd), true);
    given.base[BYTES - 1] = 7;
    EXPECT(taken.base[BYTES - 1], 7);
    ofs_segment_free(&given);
    ofs_segment_free(&taken);
    close(fd);
    end();
    EXPECT(open_descriptors(), descriptors);
    EXPECT(ofs_handover_ask(&invitation), -1);
}

static void wants_the_whole_secret(void)
{
    EXPECT(begin(), true);
    for (int bit = 0; bit < 128; bit++) {
        struct ofs_invitation wrong = invitation;
        wrong.secret[bit / 64] ^= (uint64_t)1 << bit % 64;
        int connection = ofs_handover_ask(&wrong);
        EXPECT(connection >= 0, true);
        EXPECT(answered(connection), -1);
    }
    end();
}

static void is_new_each_time(void)
{
    struct ofs_invitation other;
    int second = ofs_handover_listen(&other);

    EXPECT(begin() && second >= 0, true);
    EXPECT(other.secret[0] != invitation.secret[0] && other.secret[1] != invitation.secret[1],
           true);
    close(second);
    end();
}

/* A socket has the user that its maker had just then. */
static void keeps_to_one_user(void)
{
    if (geteuid() != 0 || seteuid(OTHER_USER) != 0) {
        skip_test("only root can be another user");
        return;
    }
    bool began = begin();
    int connection = ofs_handover_ask(&invitation);
    EXPECT(seteuid(0), 0);
    EXPECT(began && connection >= 0, true);
    EXPECT(answered(connection), -1);
    EXPECT(ofs_handover_ask(&invitation), -1);
    EXPECT(errno, EACCES);
    end();
}

CU_TestInfo handover_tests[] = {
    {"the taker gets the same memory, and nothing stays", gives_the_same_memory},
    {"a secret that is one bit off gets nothing", wants_the_whole_secret},
    {"each secret is new", is_new_each_time},
    {"neither end deals with another user", keeps_to_one_user},
    CU_TEST_INFO_NULL,
};
