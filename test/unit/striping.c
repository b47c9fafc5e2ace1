/* Reading and setting layouts, against the stand-in that this program is linked with. It works in a
 * new directory under TMPDIR, which must support user attributes. */
#define _GNU_SOURCE
#include "storage/fs/striping.h"
#include "striped.h"
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define WISH(bytes, stripes, first, suggested)                                                     \
    ((struct ofs_striping_wish){bytes, stripes, first, suggested, 0})
/* Creates the file, and checks the refusal and the layout that the stand-in recorded. */
#define CREATES(wish, layout, refusal) creates(wish, layout, refusal, __LINE__)
#define READS(...) reads((const struct ofs_component[]){__VA_ARGS__, {0}}, __LINE__)
#define READS_NOTHING() reads((const struct ofs_component[]){{0}}, __LINE__)

#define MIB ((int64_t)1 << 20)
#define END INT64_MAX
#define DEFAULT "default"

enum {
    V1 = 0x0BD10BD0,
    V3 = 0x0BD30BD0,
    COMPOSITE = 0x0BD60BD0,
    FOREIGN = 0x0BD70BD0,
    ON_MDT = 0x100,
    OVERSTRIPED = 0x201,
    EXTENSION = 0x40
};

static enum ofs_striping_kind kind;
static int directory, file = -1;
static unsigned char blob[8192];

static void set(const char *variable, const char *value)
{
    if (setenv(variable, value, 1) != 0)
        abort();
}

static void remove_file(void)
{
    if (file >= 0 && (close(file) != 0 || unlinkat(directory, "file", 0) != 0))
        abort();
    file = -1;
}

static int create(struct ofs_striping_wish wish, mode_t mode)
{
    int refusal = -1;

    remove_file();
    striped.opens = striped.queries = striped.settings = 0;
    file = ofs_striping_create(kind, directory, "file", O_RDWR, mode, wish, &refusal);
    return refusal;
}

/* Starts afresh, with one file that has the default layout. */
static void use(enum ofs_striping_kind new_kind)
{
    const char *names[] = {"lustre", "lustre", "ceph", "beegfs"};

    kind = new_kind;
    striped = (struct striped){0};
    set("STRIPED_KIND", names[kind]);
    set("STRIPED_SERVERS", "8");
    set("STRIPED_DIRECTORY", "");
    set("STRIPED_ROOT", "");
    set("STRIPED_CONFIGURED", "");
    set("STRIPED_REFUSE", "");
    create(WISH(0, 0, -1, 0), 0644);
}

static void creates(struct ofs_striping_wish wish, const char *layout, int refusal, int line)
{
    char text[64] = "";

    same(create(wish, 0644), refusal, "the refusal", __FILE__, line);
    same(pwrite(file, "x", 1, 0), 1, "the write", __FILE__, line);
    same(fcntl(file, F_GETFD), FD_CLOEXEC, "the descriptor's flags", __FILE__, line);
    const char *got = fgetxattr(file, "user.striped", text, sizeof text - 1) < 0 ? DEFAULT : text;
    same(strcmp(got, layout), 0, got, __FILE__, line);
}

static void reads(const struct ofs_component *want, int line)
{
    struct ofs_striping got = ofs_striping_read(kind, file);
    int count = 0;

    for (; want[count].end; count++) {
        same(got.components[count].end, want[count].end, "an end", __FILE__, line);
        same(got.components[count].stripe_bytes, want[count].stripe_bytes, "a size", __FILE__,
             line);
        same(got.components[count].stripes, want[count].stripes, "a stripe count", __FILE__, line);
    }
    same(got.count, count, "the number of components", __FILE__, line);
}

/* ---- Lustre's attribute, built field by field ---- */

struct piece {
    int64_t start, end, stripe_bytes;
    int stripes, pattern, flags;
};

static void put(size_t offset, size_t bytes, int64_t value)
{
    memcpy(blob + offset, &value, bytes);
}

static void answer(const void *value, size_t bytes)
{
    striped.answer = value;
    striped.answer_bytes = striped.claimed_bytes = bytes;
}

static void put_plain(size_t offset, int magic, struct piece piece)
{
    put(offset, 4, magic);
    put(offset + 4, 4, piece.pattern ? piece.pattern : 1);
    put(offset + 24, 4, piece.stripe_bytes);
    put(offset + 28, 2, piece.stripes);
}

static void answer_plain(int magic, struct piece piece, size_t bytes)
{
    memset(blob, 0, sizeof blob);
    put_plain(0, magic, piece);
    answer(blob, bytes);
}

static void answer_composite(const struct piece *pieces, size_t count)
{
    size_t used = 32 + 48 * count;

    memset(blob, 0, sizeof blob);
    for (size_t i = 0, entry = 32; i < count; i++, entry += 48) {
        size_t bytes = i % 2 ? 48 : 32 + 24;
        put(entry, 4, (int64_t)i + 1);
        put(entry + 4, 4, pieces[i].flags);
        put(entry + 8, 8, pieces[i].start);
        put(entry + 16, 8, pieces[i].end);
        put(entry + 24, 4, (int64_t)used);
        put(entry + 28, 4, (int64_t)bytes);
        put_plain(used, i % 2 ? V3 : V1, pieces[i]);
        used += bytes;
    }
    put(0, 4, COMPOSITE);
    put(4, 4, (int64_t)used);
    put(14, 2, (int64_t)count);
    answer(blob, used);
}

#define ANSWER(...)                                                                                \
    answer_composite((struct piece[]){__VA_ARGS__},                                                \
                     sizeof(struct piece[]){__VA_ARGS__} / sizeof(struct piece))

/* ---- Reading ---- */

static void plain_lustre_layouts(void)
{
    struct piece piece = {.stripe_bytes = 3 * MIB, .stripes = 5};

    use(OFS_STRIPING_LUSTRE);
    READS({END, MIB, 1});
    answer_plain(V1, piece, 32);
    READS({END, 3 * MIB, 5});
    answer_plain(V3, piece, 48 + 5 * 24);
    READS({END, 3 * MIB, 5});
    answer_plain(V1, (struct piece){0, 0, 4095 * MIB, 300, OVERSTRIPED, 0}, 32 + 300 * 24);
    READS({END, 4095 * MIB, 300});
    answer_plain(V1, piece, 31);
    READS_NOTHING();
    answer_plain(V3, piece, 47);
    READS_NOTHING();
    answer_plain(FOREIGN, piece, 64);
    READS_NOTHING();
    answer_plain(V1, (struct piece){.stripes = 5}, 32);
    READS_NOTHING();
}

static void progressive_layouts(void)
{
    use(OFS_STRIPING_LUSTRE);
    set("STRIPED_ROOT", "1048576:1@4194304,2097152:4:flash@67108864,4194304:-1");
    READS({4 * MIB, MIB, 1}, {64 * MIB, 2 * MIB, 4}, {END, 4 * MIB, 0});
    ANSWER({0, MIB, MIB, 0, ON_MDT, 0}, {MIB, 64 * MIB, MIB, 0xfffe, OVERSTRIPED, 0});
    READS({MIB, MIB, 1}, {END, MIB, 0});
    /* A gap, and an end before its start. */
    ANSWER({0, MIB, MIB, 1, 0, 0}, {2 * MIB, -1, MIB, 4, 0, 0});
    READS_NOTHING();
    ANSWER({0, 2 * MIB, MIB, 1, 0, 0}, {2 * MIB, MIB, MIB, 4, 0, 0});
    READS_NOTHING();
}

static void self_extending_layouts(void)
{
    use(OFS_STRIPING_LUSTRE);
    ANSWER({0, 64 * MIB, MIB, 2, 0, 0}, {64 * MIB, 1024 * MIB, 65536, 0, 0, EXTENSION},
           {1024 * MIB, 1024 * MIB, 4 * MIB, 6, 0, 0}, {1024 * MIB, -1, 262144, 0, 0, EXTENSION});
    READS({1024 * MIB, MIB, 2}, {END, 4 * MIB, 6});
    ANSWER({0, 0, MIB, 2, 0, 0}, {0, -1, 65536, 0, 0, EXTENSION});
    READS({END, MIB, 2});
    ANSWER({0, -1, 65536, 0, 0, EXTENSION});
    READS_NOTHING();
}

static void first_mirror(void)
{
    use(OFS_STRIPING_LUSTRE);
    ANSWER({0, MIB, MIB, 1, 0, 0}, {MIB, -1, MIB, 4, 0, 0}, {0, -1, 2 * MIB, 7, 0, 0});
    READS({MIB, MIB, 1}, {END, MIB, 4});
    ANSWER({0, 8 * MIB, MIB, 3, 0, 0}, {0, -1, 2 * MIB, 7, 0, 0});
    READS({END, MIB, 3});
}

/* Answers with up to 20 components, and returns what should be read. */
static void answer_at_random(struct ofs_component want[OFS_MOST_COMPONENTS + 1])
{
    struct piece pieces[20] = {0};
    int count = (int)between(1, 20), skipped = count - OFS_MOST_COMPONENTS, kept = 0;

    for (int i = 0; i < count; i++) {
        struct piece *piece = &pieces[i];
        *piece = (struct piece){.start = i ? pieces[i - 1].end : 0};
        piece->end = i == count - 1 ? -1 : piece->start + between(1, 1 << 20) * MIB;
        piece->stripe_bytes = between(1, 65535) * 65536;
        piece->stripes = (int)between(1, 2000);
        if (i >= skipped)
            want[kept++] =
                (struct ofs_component){piece->end & END, piece->stripe_bytes, piece->stripes};
    }
    want[kept].end = 0;
    answer_composite(pieces, (size_t)count);
}

static void damage(void)
{
    const int64_t values[] = {0, 1, 31, 47, 65536, 65500, INT32_MAX, 0xffffffe0, -1};

    for (int64_t left = between(1, 4); left > 0; left--) {
        size_t offset = (size_t)between(0, (int64_t)striped.answer_bytes - 1);
        if (between(0, 1))
            blob[offset] ^= 1 << between(0, 7);
        else
            put(offset & ~3U, 4, values[between(0, sizeof values / sizeof *values - 1)]);
    }
}

static void expect_well_formed(const struct ofs_striping *got)
{
    EXPECT(got->count >= 0 && got->count <= OFS_MOST_COMPONENTS, true);
    for (int i = 0; i < got->count; i++) {
        const struct ofs_component *part = &got->components[i];
        EXPECT(part->end > (i ? part[-1].end : 0), true);
        EXPECT(part->end == END, i == got->count - 1);
        EXPECT(part->stripe_bytes > 0 && part->stripe_bytes % 65536 == 0, true);
        EXPECT(part->stripes >= 0 && part->stripes < 0xffe0, true);
    }
}

static void random_and_damaged_layout(void)
{
    struct ofs_component want[OFS_MOST_COMPONENTS + 1];

    answer_at_random(want);
    reads(want, __LINE__);
    /* The rest is in the buffer all the same, for a careless reader to find. */
    striped.claimed_bytes = (size_t)between(0, (int64_t)striped.answer_bytes - 1);
    READS_NOTHING();
    striped.claimed_bytes = striped.answer_bytes;
    damage();
    struct ofs_striping got = ofs_striping_read(kind, file);
    expect_well_formed(&got);
}

static void random_and_damaged_layouts(void)
{
    use(OFS_STRIPING_LUSTRE);
    for_seeds(10000, random_and_damaged_layout);
}

static void entries_that_point_outside(void)
{
    use(OFS_STRIPING_LUSTRE);
    ANSWER({0, -1, MIB, 2, 0, 0});
    put_plain(200, V1, (struct piece){.stripe_bytes = MIB, .stripes = 3});
    striped.answer_bytes = 300;
    put(32 + 24, 4, 200);
    READS_NOTHING();
    ANSWER({0, -1, MIB, 2, 0, 0});
    put(32 + 28, 4, 57);
    READS_NOTHING();
    ANSWER({0, -1, MIB, 2, 0, 0});
    put(14, 2, 3);
    READS_NOTHING();
}

static void ceph_layouts(void)
{
    const char *bad[] = {"", "stripe_unit=65536 stripe_count=2",
                         "stripe_unit=65536x stripe_count=2 object_size=65536",
                         "stripe_unit=65536 stripe_count=-2 object_size=65536",
                         "stripe_unit=65536 stripe_count=4294967295 object_size=65536"};

    use(OFS_STRIPING_CEPH);
    set("STRIPED_DIRECTORY", "65536:1#8388608");
    READS({END, 8 * MIB, 1});
    set("STRIPED_DIRECTORY", "65536:3#8388608");
    READS({END, 65536, 3});
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        answer(bad[i], strlen(bad[i]));
        READS_NOTHING();
    }
}

static void other_layouts(void)
{
    use(OFS_STRIPING_BEEGFS);
    set("STRIPED_DIRECTORY", "524288:4");
    READS({END, 524288, 4});
    for (enum ofs_striping_kind each = 0; each <= OFS_STRIPING_BEEGFS; each++)
        EXPECT(ofs_striping_read(each, -1).count, 0);
    use(OFS_STRIPING_NONE);
    CREATES(WISH(1000, 4, 2, 4), DEFAULT, 0);
    READS_NOTHING();
    EXPECT(striped.queries + striped.settings, 0);
}

/* ---- Creating ---- */

static void lustre_wishes(void)
{
    use(OFS_STRIPING_LUSTRE);
    CREATES(WISH(3 * MIB, 4, 0, 7), "3145728:4#0", 0);
    READS({END, 3 * MIB, 4});
    CREATES(WISH(0, INT_MAX, -1, 0), "1048576:8", 0);
    CREATES(WISH(0, 65536 + 2, -1, 0), "1048576:8", 0);
    set("STRIPED_DIRECTORY", "2097152:3:flash");
    CREATES(WISH(0, 5, -1, 0), "2097152:5:flash", 0);
    CREATES(WISH(65536, 0, -1, 7), "65536:3:flash", 0);
    CREATES(WISH(0, 0, 6, 0), "2097152:3:flash#6", 0);
    set("STRIPED_DIRECTORY", "1048576:1:flash@4194304,4194304:-1:disk");
    CREATES(WISH(2 * MIB, 0, -1, 0), "2097152:8:disk", 0);
}

static void overstriping(void)
{
    struct ofs_striping_wish wish = WISH(0, 0, -1, 6);

    use(OFS_STRIPING_LUSTRE);
    wish.overstriping = 3;
    CREATES(wish, "1048576:24", 0);
    wish.stripes = 10;
    CREATES(wish, "1048576:10", 0);
}

static void lustre_refusals(void)
{
    use(OFS_STRIPING_LUSTRE);
    CREATES(WISH(1000000, 4, 2, 0), "1048576:4#2", EINVAL);
    CREATES(WISH(4096 * MIB, 4, -1, 0), "1048576:4", EINVAL);
    CREATES(WISH(2 * MIB, 4, 8, 0), "2097152:4", EINVAL);
    CREATES(WISH(2 * MIB, 4, 65536, 0), "2097152:4", EINVAL);
    CREATES(WISH(1000, 0, -1, 6), "1048576:6", EINVAL);
    set("STRIPED_ROOT", "1048576:1@4194304,4194304:-1");
    CREATES(WISH(1000, 0, -1, 6), DEFAULT, EINVAL);
    CREATES(WISH(0, 0, 8, 0), DEFAULT, EINVAL);
}

static void suggested_count(void)
{
    const struct ofs_striping_wish wish = WISH(0, 0, -1, 6);
    const char *chosen[][2] = {{"STRIPED_CONFIGURED", "1048576:2"},
                               {"STRIPED_CONFIGURED", "1048576:12"},
                               {"STRIPED_CONFIGURED", "1048576:-1"},
                               {"STRIPED_DIRECTORY", "1048576:1"},
                               {"STRIPED_ROOT", "1048576:2"},
                               {"STRIPED_ROOT", "1048576:1:flash"},
                               {"STRIPED_ROOT", "1048576:1@4194304,4194304:1"}};

    use(OFS_STRIPING_LUSTRE);
    CREATES(wish, "1048576:6", 0);
    set("STRIPED_ROOT", "4194304:1");
    CREATES(wish, "4194304:6", 0);
    set("STRIPED_ROOT", "4194304:0");
    CREATES(wish, "4194304:6", 0);
    set("STRIPED_CONFIGURED", "1048576:4");
    CREATES(wish, DEFAULT, 0);
    for (size_t i = 0; i < sizeof chosen / sizeof *chosen; i++) {
        use(OFS_STRIPING_LUSTRE);
        set(chosen[i][0], chosen[i][1]);
        CREATES(wish, DEFAULT, 0);
    }
}

static void ceph_wishes(void)
{
    use(OFS_STRIPING_CEPH);
    set("STRIPED_DIRECTORY", "2097152:2:flash#8388608");
    CREATES(WISH(0, 5, -1, 0), "2097152:5:flash#8388608", 0);
    EXPECT(striped.opens + striped.queries + striped.settings, 2);
    CREATES(WISH(MIB, 0, -1, 0), "1048576:2:flash#8388608", 0);
    CREATES(WISH(3 * MIB, 4, -1, 0), "3145728:4:flash#6291456", 0);
    CREATES(WISH(64 * MIB, 4, -1, 0), "67108864:4:flash#67108864", 0);
    CREATES(WISH(128 * MIB, 4, -1, 0), "2097152:4:flash#8388608", EINVAL);
    CREATES(WISH(1000, 4, -1, 0), "2097152:4:flash#8388608", EINVAL);
    CREATES(WISH(0, INT_MAX, 0, 0), "2097152:2000:flash#8388608", EOPNOTSUPP);
}

static void beegfs_wishes(void)
{
    use(OFS_STRIPING_BEEGFS);
    set("STRIPED_DIRECTORY", "524288:4");
    CREATES(WISH(2 * MIB, 6, -1, 0), "2097152:6", 0);
    READS({END, 2 * MIB, 6});
    CREATES(WISH(2 * MIB, 0, -1, 0), "2097152:4", 0);
    CREATES(WISH(3 * MIB, 6, -1, 0), "524288:6", EINVAL);
    CREATES(WISH(4096 * MIB, 6, -1, 0), "524288:6", EINVAL);
    CREATES(WISH(0, 6, 1, 0), "524288:6", EOPNOTSUPP);
}

static void on_each_kind(void (*trial)(void))
{
    for (enum ofs_striping_kind each = OFS_STRIPING_LUSTRE; each <= OFS_STRIPING_BEEGFS; each++) {
        use(each);
        trial();
    }
}

static void no_wish(void)
{
    CREATES(WISH(-1, -1, -1, kind == OFS_STRIPING_LUSTRE ? 1 : 6), DEFAULT, 0);
    EXPECT(striped.opens, 1);
    EXPECT(striped.queries + striped.settings, 0);
}

static void server_refuses(void)
{
    set("STRIPED_REFUSE", "1");
    CREATES(WISH(2 * MIB, 4, -1, 0), DEFAULT, EPERM);
}

static void file_exists(void)
{
    int refusal = -1;

    for (int stripes = 0; stripes <= 4; stripes += 4) {
        int fd = ofs_striping_create(kind, directory, "file", O_RDWR, 0644,
                                     WISH(1000, stripes, -1, 0), &refusal);
        EXPECT(fd < 0 ? errno : 0, EEXIST);
        EXPECT(refusal, 0);
        EXPECT(faccessat(directory, "file", F_OK, 0), 0);
    }
}

static void interruptions(void)
{
    striped.interrupt = true;
    set("STRIPED_ROOT", "2097152:0");
    EXPECT(create(WISH(0, kind == OFS_STRIPING_LUSTRE ? 0 : 4, -1, 4), 0644), 0);
    READS({END, 2 * MIB, 4});
}

static void (*current)(void);
static bool for_each_kind;

static void run_current(void)
{
    use(OFS_STRIPING_NONE);
    int before = open_descriptors();
    if (for_each_kind)
        on_each_kind(current);
    else
        current();
    EXPECT(open_descriptors(), before);
}

static int run_tests(void)
{
    const struct {
        const char *name;
        void (*run)(void);
        bool for_each_kind;
    } tests[] = {
        {"plain Lustre layouts", plain_lustre_layouts, false},
        {"progressive layouts", progressive_layouts, false},
        {"self-extending layouts", self_extending_layouts, false},
        {"the first mirror counts", first_mirror, false},
        {"random, cut and damaged layouts", random_and_damaged_layouts, false},
        {"entries that point outside the attribute", entries_that_point_outside, false},
        {"CephFS layouts", ceph_layouts, false},
        {"BeeGFS layouts, and none", other_layouts, false},
        {"Lustre keeps what a wish leaves open", lustre_wishes, false},
        {"overstriping, with and without a count", overstriping, false},
        {"a bad value on Lustre loses no other", lustre_refusals, false},
        {"the suggested count yields to any choice", suggested_count, false},
        {"wishes on CephFS", ceph_wishes, false},
        {"wishes on BeeGFS", beegfs_wishes, false},
        {"no wish costs one open", no_wish, true},
        {"a refused layout leaves the default", server_refuses, true},
        {"an existing file is left alone", file_exists, true},
        {"interrupted calls are made again", interruptions, true},
    };
    int failed = 0;

    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        current = tests[i].run;
        for_each_kind = tests[i].for_each_kind;
        failed +=
            run_suite("striping", (CU_TestInfo[]){{tests[i].name, run_current}, CU_TEST_INFO_NULL});
    }
    return failed;
}

int main(void)
{
    char made[PATH_BYTES], mount[PATH_MAX];

    umask(022);
    if (!make_directory(made) || !realpath(made, mount) ||
        (directory = open(mount, O_PATH | O_DIRECTORY)) < 0 ||
        CU_initialize_registry() != CUE_SUCCESS) {
        perror(made);
        return 1;
    }
    if (setxattr(mount, "user.trial", "", 0, 0) != 0 && errno == ENOTSUP) {
        puts("skip - striping: the stand-in needs user attributes, which TMPDIR lacks");
        return rmdir(mount) != 0;
    }
    set("STRIPED_MOUNT", mount);
    int failed = run_tests();
    CU_cleanup_registry();
    remove_file();
    return rmdir(mount) != 0 || failed > 0;
}
