/*
 * Expectations for the MPI tests.  A failed one is printed and remembered, and the test carries
 * on, so that collective calls stay matched between ranks.
 */
#ifndef TEST_EXPECT_H
#define TEST_EXPECT_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define HERE __FILE__, __LINE__

#define FAIL(...) fail_at(HERE, __VA_ARGS__)
#define EXPECT(got, want) expect_within(HERE, #got, (long long)(got), (want), NULL)
#define EXPECT_WITHIN(got, least, most)                                                            \
    expect_within(HERE, #got, (long long)(got), (least), &(long long){(most)})
#define EXPECT_TEXT(got, want) expect_text(HERE, #got, (got), (want))
#define EXPECT_CLASS(code, class) expect_class(HERE, #code, (code), (class))
#define EXPECT_MESSAGE(code, part) expect_message(HERE, (code), (part))
#define CHECK(call) expect_class(HERE, #call, (call), MPI_SUCCESS)

/* The ranks that run the cases, which is MPI_COMM_WORLD without TEST_MOST_RANKS, and this one. */
extern MPI_Comm world;
extern int rank, ranks;

void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each returns whether the expectation held. */
bool expect_within(const char *file, int line, const char *what, long long got, long long least,
                   const long long *most);
bool expect_text(const char *file, int line, const char *what, const char *got, const char *want);
bool expect_class(const char *file, int line, const char *what, int code, int class);
bool expect_message(const char *file, int line, int code, const char *part);

/* Names what is running, for failure messages, and restarts the watchdog that reports hangs. */
void set_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether any rank has failed since clear_failures.  Collective. */
bool anyone_failed(void);
void clear_failures(void);

/* Ends the job when the test's own set-up fails. */
_Noreturn void give_up(const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

/* Zeroed memory, never NULL. */
void *allocate(size_t count, size_t item_bytes);

/* snprintf into an array that must be large enough. */
#define FORMAT(array, ...) format_into(array, sizeof(array), __VA_ARGS__)
void format_into(char *text, size_t room, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

int class_of(int code);
long long bytes_in(const MPI_Status *status);
long long over_ranks(MPI_Op op, long long value);
void barrier(void);

/* A field of /proc/self/status, such as "VmRSS:". */
long status_kib(const char *field);

#endif
