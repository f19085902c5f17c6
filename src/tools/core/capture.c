#include "tools/core/capture.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/utf8.h"
#include "os/fs.h"

#define MAX_FILE_BYTES (32 * MIB)
#define SPILL_BYTES (256 * KIB) /* written at a time */

static void save(struct capture *capture, struct str text)
{
    if (!capture->bytes)
        capture->fd = workspace_new_file(capture->call->workspace, "output", &capture->path, NULL);
    /* After a failed write the file stays as it is, rather than getting a gap. */
    if (!capture->path || capture->saved < capture->bytes)
        return;
    text = str_slice(text, 0, MAX_FILE_BYTES - capture->saved);
    if (fs_write_all(capture->fd, text) == 0)
        capture->saved += text.len;
}

/* Move the first `count` bytes out of `recent`. */
static void spill(struct capture *capture, size_t count)
{
    struct str recent = buf_str(&capture->recent), text = str_slice(recent, 0, count);

    if (!capture->bytes)
        utf8_mend(&capture->head, utf8_head(recent, capture->call->limits.bytes));
    save(capture, text);
    capture->bytes += count;
    capture->lines += str_count_byte(text, '\n');
    buf_splice(&capture->recent, 0, count, STR(""));
}

void capture_add(struct capture *capture, struct str bytes)
{
    size_t keep = capture->call->limits.bytes;

    plain_feed(&capture->plain, bytes, &capture->recent);
    if (capture->recent.len > keep && capture->recent.len - keep > SPILL_BYTES)
        spill(capture, capture->recent.len - keep);
}

/* head_of() and tail_of() cut between lines, unless that would waste over half of the room. */

static struct str head_of(struct str text, size_t bytes, size_t lines)
{
    size_t end = 0;

    text = utf8_head(text, bytes);
    for (size_t at = 0; at < text.len && lines; at++) {
        if (text.ptr[at] == '\n') {
            end = at + 1;
            lines--;
        }
    }
    return lines && end < text.len / 2 ? text : str_slice(text, 0, end);
}

static struct str tail_of(struct str text, size_t bytes, size_t lines)
{
    struct str tail = utf8_tail(text, bytes);
    size_t start = tail.len;

    for (size_t at = tail.len; at-- > 1 && lines;) {
        if (tail.ptr[at - 1] == '\n') {
            start = at;
            lines--;
        }
    }
    return lines && (start > tail.len / 2 || tail.len == text.len) ? tail : str_from(tail, start);
}

static void add_gap(const struct capture *capture, struct buf *out)
{
    buf_end_line(out);
    buf_addf(out, "[... cut from %" PRIu64 " lines, %" PRIu64 " bytes; ", capture->lines,
             capture->bytes);
    if (!capture->saved)
        buf_adds(out, "the rest could not be saved");
    else if (capture->saved < capture->bytes)
        buf_addf(out, "the first %" PRIu64 " bytes are in %s", capture->saved, capture->path);
    else
        buf_addf(out, "all of it is in %s", capture->path);
    buf_adds(out, " ...]\n");
}

void capture_finish(struct capture *capture)
{
    struct output_limits limits = capture->call->limits;
    struct result *result = &capture->call->result;
    AUTO(buf) mended = BUF_INIT;

    /* Mending comes first, because it can triple the size. */
    utf8_mend(&mended, buf_str(&capture->recent));
    struct str text = buf_str(&mended);
    result->cut =
        capture->bytes || text.len > limits.bytes || str_count_byte(text, '\n') > limits.lines;
    if (result->cut) {
        spill(capture, capture->recent.len);
        capture->lines += !str_ends(text, "\n");
        /* Output that overflows is mostly a log, so it gets half of the room. Its end gets the
         * larger share: that is where errors and totals are. */
        limits.bytes -= limits.bytes / 2;
        limits.lines -= limits.lines / 2;
        buf_add(&result->text,
                head_of(buf_str(&capture->head), limits.bytes / 3, limits.lines / 3));
        add_gap(capture, &result->text);
        text = tail_of(text, limits.bytes - limits.bytes / 3, limits.lines - limits.lines / 3);
    }
    buf_add(&result->text, text);
}

void capture_release(struct capture *capture)
{
    if (capture->path)
        close(capture->fd);
    free(capture->path);
    buf_release(&capture->head);
    buf_release(&capture->recent);
}
