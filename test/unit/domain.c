#include "twophase/domain.h"
#include "comm/placement.h"
#include "hints/config_list.h"
#include "unit.h"

#define K ((int64_t)4 << 20)

static struct ofs_domains cut(int64_t first, int64_t last, int aggregators)
{
    struct ofs_domains domains;

    ofs_domains_init(&domains, (struct ofs_range){first, last + 1}, K, aggregators);
    return domains;
}

static int owner_of(struct ofs_domains domains, int64_t offset)
{
    return ofs_domain_owner(&domains, ofs_domain_at(&domains, offset));
}

static void expect_bounds(struct ofs_domains domains, const int64_t *bounds)
{
    for (int i = 0; i < domains.aggregators; i++) {
        EXPECT(ofs_domain_range(&domains, i).first, bounds[i]);
        EXPECT(ofs_domain_range(&domains, i).end, bounds[i + 1]);
    }
}

static void last_byte_starts_a_block(void)
{
    expect_bounds(cut(0, 4 * K, 4), (int64_t[]){0, 2 * K, 3 * K, 4 * K, 4 * K + 1});
}

static void one_byte_on_a_boundary(void)
{
    expect_bounds(cut(K, K, 2), (int64_t[]){K, K + 1, K + 1});
    EXPECT(owner_of(cut(K, K, 2), K), 1);
}

static void fewer_blocks_than_aggregators(void)
{
    expect_bounds(cut(0, 99, 4), (int64_t[]){0, 100, 100, 100, 100});
}

static void owner_after_a_larger_domain(void)
{
    EXPECT(owner_of(cut(0, 4 * K - 1, 3), 3 * K), 2);
}

static void owner_after_a_clipped_domain(void)
{
    EXPECT(owner_of(cut(K / 2, 2 * K - 1, 2), 3 * K / 2), 1);
}

static void partition_trial(void)
{
    int64_t block = between(1, 40);
    int64_t first = between(0, 500) + (between(0, 1) ? OFS_LIMIT - 5000 : 0);
    struct ofs_range request = {first, first + between(1, 900)};
    int64_t blocks = (request.end - 1) / block - first / block + 1, at = first;
    int aggregators = (int)between(1, 30);
    struct ofs_domains domains;

    ofs_domains_init(&domains, request, block, aggregators);
    for (int domain = 0; domain < aggregators; domain++) {
        struct ofs_range range = ofs_domain_range(&domains, domain);
        int64_t touched = 0;

        EXPECT(range.first, at);
        EXPECT(range.end == request.end || range.end % block == 0, true);
        for (; at < range.end; at++) {
            touched += at == range.first || at % block == 0;
            EXPECT(ofs_domain_at(&domains, at), domain);
        }
        EXPECT(touched, blocks / aggregators + (domain < blocks % aggregators));
        EXPECT(ofs_domain_of(&domains, ofs_domain_owner(&domains, domain)), domain);
        if (blocks <= aggregators && touched)
            EXPECT(ofs_domain_owner(&domains, domain), range.first / block % aggregators);
    }
    EXPECT(at, request.end);
}

static void partitions(void)
{
    for_seeds(2000, partition_trial);
}

static void quotient_trial(void)
{
    int64_t by = between(1, (int64_t)1 << between(0, 62));
    int64_t x = between(0, (int64_t)1 << between(0, 62));

    EXPECT(ofs_quotient(x, ofs_divisor(by)), x / by);
    x -= x % by;
    EXPECT(ofs_quotient(x, ofs_divisor(by)), x / by);
    EXPECT(ofs_quotient(ofs_max(x - 1, 0), ofs_divisor(by)), ofs_max(x - 1, 0) / by);
}

static void quotients(void)
{
    for_seeds(300000, quotient_trial);
}

static void config_lists(void)
{
    EXPECT(ofs_config_list_quota("*:1", "a", 8), 1);
    EXPECT(ofs_config_list_quota("*:*", "a", 8), 8);
    EXPECT(ofs_config_list_quota(" * : 2 , A:3\r", "a", 8), 3);
    EXPECT(ofs_config_list_quota("a,a,b", "a", 8), 2);
    EXPECT(ofs_config_list_quota("a:0,*:4", "a", 8), 0);
    EXPECT(ofs_config_list_quota("ab:4", "a", 8), 0);
    EXPECT(ofs_config_list_quota("a:99999999999999999999", "a", 8), 8);
    EXPECT(ofs_config_list_quota("a:x", "a", 8), -1);
    EXPECT(ofs_config_list_quota("a:-1", "a", 8), -1);
    EXPECT(ofs_config_list_quota("a b", "a", 8), -1);
    EXPECT(ofs_config_list_quota(":2", "a", 8), -1);
}

static void spread_trial(void)
{
    int nodes = (int)between(1, 20), wanted = (int)between(1, 60);
    int allowed[20], given[20], room = 0, total = 0;

    for (int i = 0; i < nodes; i++)
        room += given[i] = allowed[i] = (int)between(0, 6);
    EXPECT(ofs_placement_spread(given, nodes, wanted), ofs_min(room, wanted));
    for (int i = 0; i < nodes; i++) {
        total += given[i];
        EXPECT(given[i] <= allowed[i], true);
        for (int j = 0; j < nodes; j++)
            EXPECT(given[i] == allowed[i] || given[j] <= given[i] + 1, true);
    }
    EXPECT(total, ofs_min(room, wanted));
}

static void spreads(void)
{
    for_seeds(2000, spread_trial);
}

static void writers_of_a_narrow_file(void)
{
    struct ofs_domain_rule rule = {K, 40, .striping = ofs_plain_striping(K, 2), .most_a_stripe = 1};
    const struct ofs_range large = {100, 100 + 16 * K}, modest = {100, 15 * K};
    struct ofs_domains domains;

    ofs_choose_domains(&domains, large, OFS_FILLING, &rule);
    EXPECT(ofs_are_cyclic(&domains) && domains.count == 2, true);
    ofs_choose_domains(&domains, large, OFS_READING, &rule);
    EXPECT(domains.count, 40);

    rule.most_sharing = 8;
    ofs_choose_domains(&domains, large, OFS_FILLING, &rule);
    EXPECT(!ofs_are_cyclic(&domains) && domains.locks_ahead && domains.count == 16, true);
    ofs_choose_domains(&domains, modest, OFS_FILLING, &rule);
    EXPECT(ofs_are_cyclic(&domains) && !domains.locks_ahead && domains.count == 2, true);

    rule.direct_bytes = 2 * K;
    ofs_choose_domains(&domains, large, OFS_FILLING, &rule);
    EXPECT(!domains.locks_ahead && domains.block_bytes.value == 2 * K && domains.count == 9, true);
    ofs_choose_domains(&domains, large, OFS_LEAVING_HOLES, &rule);
    EXPECT(domains.locks_ahead, true);
}

CU_TestInfo domain_tests[] = {
    {"a last byte that starts a block counts as a block", last_byte_starts_a_block},
    {"one byte on a boundary has one owner", one_byte_on_a_boundary},
    {"spare aggregators get empty domains", fewer_blocks_than_aggregators},
    {"the owner after a larger domain", owner_after_a_larger_domain},
    {"the owner after a clipped domain", owner_after_a_clipped_domain},
    {"random requests are cut evenly, on blocks", partitions},
    {"quotients by a stored inverse are exact", quotients},
    {"a large write to few stripes takes more writers, if the client allows",
     writers_of_a_narrow_file},
    {"cb_config_list", config_lists},
    {"aggregators are spread evenly within quotas", spreads},
    CU_TEST_INFO_NULL,
};
