#include "os/process/loopback.h"

#include <linux/filter.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/fs.h"
#include "os/process/view.h"

#define MAX_HEADER_BYTES 64
#define RESET_AND_ACK 0x14

/* A closed port answers with a reset whose sequence number is 0. Over IPv4, a raw socket gets the
 * IP header too. */
static void keep_only_refusals(int tap, bool has_ip_header)
{
    struct sock_filter program[] = {
        BPF_STMT(has_ip_header ? BPF_LDX | BPF_B | BPF_MSH : BPF_LDX | BPF_IMM, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_IND, 13),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, RESET_AND_ACK, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_IND, 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, MAX_HEADER_BYTES),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {COUNT_OF(program), program};

    setsockopt(tap, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

void loopback_init(struct loopback *loopback, const struct namespaces *namespaces)
{
    *loopback = (struct loopback){namespaces, {-1, -1}};
    if (namespaces->network)
        return;
    view_open_taps(namespaces, loopback->taps);
    keep_only_refusals(loopback->taps[0], true);
    keep_only_refusals(loopback->taps[1], false);
}

void loopback_release(struct loopback *loopback)
{
    for (size_t i = 0; loopback->namespaces && i < COUNT_OF(loopback->taps); i++)
        if (loopback->taps[i] >= 0)
            close(loopback->taps[i]);
}

/* In these tables, a listener's port is followed by an empty remote address and the state 0A. */
static bool listens_outside(struct buf *tables, int port)
{
    AUTO_FREE char *v4 = xasprintf(":%04X %08d:0000 0A", port, 0);
    AUTO_FREE char *v6 = xasprintf(":%04X %032d:0000 0A", port, 0);

    if (!tables->len) {
        fs_read_kernel("/proc/self/net/tcp", tables);
        fs_read_kernel("/proc/self/net/tcp6", tables);
    }
    return str_has(buf_str(tables), v4) || str_has(buf_str(tables), v6);
}

static void read_refusals(struct loopback *loopback)
{
    AUTO(buf) tables = BUF_INIT;
    unsigned char packet[MAX_HEADER_BYTES];

    for (size_t i = 0; i < COUNT_OF(loopback->taps); i++) {
        while (read(loopback->taps[i], packet, sizeof packet) > 0) {
            const unsigned char *tcp = packet + (i == 0 ? 4 * (packet[0] & 15) : 0);
            int port = tcp[0] << 8 | tcp[1];

            if (listens_outside(&tables, port)) {
                loopback->misses.servers++;
                loopback->misses.port = port;
            }
        }
    }
}

/* In /proc/net/snmp, each line of names is followed by a line of their values. */
static int64_t snmp_counter(struct str table, const char *name)
{
    int64_t count = 0;

    for (struct str names, values; str_line(&table, &names) && str_line(&table, &values);)
        for (struct str key, value;
             str_split(&names, ' ', &key) && str_split(&values, ' ', &value);)
            if (str_is(key, name) && str_to_int(value, &count))
                return count;
    return 0;
}

static int64_t snmp6_counter(const char *table, const char *name)
{
    const char *row = strstr(table, name);

    return row ? strtoll(row + strlen(name), NULL, 10) : 0;
}

static void read_table(const struct loopback *loopback, const char *name, struct buf *out)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/net/%s", loopback->namespaces->holder, name);

    fs_read_kernel(path, out);
}

struct misses loopback_misses(struct loopback *loopback)
{
    AUTO(buf) v4 = BUF_INIT, v6 = BUF_INIT;

    if (loopback->namespaces->network)
        return loopback->misses;
    read_refusals(loopback);
    read_table(loopback, "snmp", &v4);
    read_table(loopback, "snmp6", &v6);
    /* A name server on the loopback shows as a datagram that nothing received. */
    loopback->misses.network = snmp_counter(buf_str(&v4), "OutNoRoutes") +
                               snmp_counter(buf_str(&v4), "NoPorts") +
                               snmp6_counter(buf_cstr(&v6), "Ip6OutNoRoutes") +
                               snmp6_counter(buf_cstr(&v6), "Udp6NoPorts");
    return loopback->misses;
}

void loopback_list_outer_sockets(struct strlist *paths)
{
    AUTO(buf) table = BUF_INIT;

    fs_read_kernel("/proc/self/net/unix", &table);
    for (struct str rest = buf_str(&table), line; str_line(&rest, &line);) {
        struct str field;

        /* Seven fields come before the name. */
        for (int i = 0; i < 7 && str_split(&line, ' ', &field);)
            i += field.len > 0;
        if (line.len && !str_is(line, "Path"))
            strlist_take(paths, str_dup(line));
    }
}
