#include "tools/core/read_tracker.h"

#include "os/fs.h"
#include "text/encoding.h"

#define MAX_FILE_TEXT (32 * MIB) /* in the line history of one file */
#define MAX_TEXT (64 * MIB)      /* in all of them */

struct line_range {
    uint64_t from, to;
};

struct tracked_file {
    char *path;
    struct digest known;

    /* Content that has been read to the end. It takes the place of `known` once the count of
     * deliveries has passed `read_at`, so a delivery need not visit any file. */
    struct digest read;
    uint64_t read_at;

    /* Content that is being read in parts, and the parts so far; no two of them touch. */
    struct digest reading;
    VEC(struct line_range) parts;

    struct line_history history;
    size_t text_bytes; /* in `history` */
};

void read_tracker_clear(struct read_tracker *tracker)
{
    vec_each (file, &tracker->files)
        (*file)->known = (*file)->read = (*file)->reading = (struct digest){0};
}

void read_tracker_release(struct read_tracker *tracker)
{
    vec_each (file, &tracker->files) {
        line_history_release(&(*file)->history);
        free((*file)->path);
        free((*file)->parts.at);
        free(*file);
    }
    free(tracker->files.at);
    *tracker = (struct read_tracker){0};
}

/* `*index` gets the file's place in the list, or the place where it belongs. */
static struct tracked_file *find(const struct read_tracker *tracker, const char *path,
                                 size_t *index)
{
    size_t end = tracker->files.len;

    for (*index = 0; *index < end;) {
        size_t middle = *index + (end - *index) / 2;
        int order = strcmp(path, tracker->files.at[middle]->path);
        if (order == 0)
            return tracker->files.at[middle];
        if (order < 0)
            end = middle;
        else
            *index = middle + 1;
    }
    return NULL;
}

static struct tracked_file *find_or_add(struct read_tracker *tracker, const char *path)
{
    size_t index;
    struct tracked_file *file = find(tracker, path, &index);

    if (file)
        return file;
    file = xcalloc(1, sizeof *file);
    file->path = xstrdup(path);
    vec_insert(&tracker->files, index, file);
    return file;
}

static const struct digest *known_now(const struct read_tracker *tracker,
                                      const struct tracked_file *file)
{
    return file->read.hex[0] && file->read_at < tracker->deliveries ? &file->read : &file->known;
}

/* Returns the range that `part` has become, joined with those that it touches. */
static struct line_range add_part(struct tracked_file *file, struct line_range part)
{
    size_t kept = 0;

    vec_each (other, &file->parts) {
        if (other->to < part.from || other->from > part.to)
            file->parts.at[kept++] = *other;
        else
            part = (struct line_range){MIN(part.from, other->from), MAX(part.to, other->to)};
    }
    file->parts.len = kept;
    vec_push(&file->parts, part);
    return part;
}

static void note_read(const struct read_tracker *tracker, struct tracked_file *file,
                      const struct read_range *range)
{
    if (!digest_eq(&file->reading, &range->content))
        file->parts.len = 0;
    file->reading = range->content;

    struct line_range joined = add_part(file, (struct line_range){range->from, range->to});
    if (joined.from == 0 && joined.to >= range->lines) {
        file->read = range->content;
        file->read_at = tracker->deliveries;
    }
}

static void trim_history(struct read_tracker *tracker, struct tracked_file *file, size_t max_bytes)
{
    tracker->text_bytes -= file->text_bytes;
    file->text_bytes = line_history_trim(&file->history, max_bytes);
    tracker->text_bytes += file->text_bytes;
}

/* After `grown` has gained a version: the files that were left alone longest lose their texts. */
static void keep_within_limits(struct read_tracker *tracker, struct tracked_file *grown)
{
    trim_history(tracker, grown, MAX_FILE_TEXT);
    while (tracker->text_bytes > MAX_TEXT) {
        struct tracked_file *oldest = grown;
        vec_each (file, &tracker->files)
            if ((*file)->text_bytes &&
                (oldest == grown || (*file)->history.reply < oldest->history.reply))
                oldest = *file;
        trim_history(tracker, oldest, 0);
    }
}

static void bring_up_to_date(const struct read_tracker *tracker, struct line_history *history)
{
    if (tracker->has_gaps && !history->versions.len)
        line_history_add(history, (struct digest){0}, NULL, false);
    history->reply = tracker->deliveries;
}

static bool load_text(const struct read_range *range, struct buf *text)
{
    AUTO(buf) bytes = BUF_INIT;
    bool loaded = fs_read(range->path, READ_WHOLE_BYTES, &bytes, NULL) == 0;
    struct digest found = digest_of(buf_str(&bytes));

    loaded = loaded && digest_eq(&found, &range->content) &&
             encoding_decode(buf_str(&bytes), text, NULL) == 0;
    return loaded;
}

/* A change that has just been made is in the history already, through read_tracker_keep(). */
static void note_version(struct read_tracker *tracker, struct tracked_file *file,
                         const struct read_range *range)
{
    struct line_history *history = &file->history;
    bool own = range->written || range->replaced.hex[0];

    bring_up_to_date(tracker, history);

    const struct file_version *last = history->versions.len ? line_history_last(history) : NULL;
    bool is_last = last && digest_eq(&last->digest, &range->content);
    if (!is_last && range->replaced.hex[0])
        line_history_add(history, range->replaced, NULL, false);
    if (!is_last || !last->lines) {
        AUTO(buf) text = BUF_INIT;
        bool loaded = !tracker->replaying && load_text(range, &text);
        struct str loaded_text = buf_str(&text);
        line_history_add(history, range->content, loaded ? &loaded_text : NULL, own);
    }
    if (range->written || !own)
        line_history_show(history, (struct sighting){{range->from, own ? SIZE_MAX : range->to}});
    keep_within_limits(tracker, file);
}

void read_tracker_note(struct read_tracker *tracker, const struct read_range *range)
{
    if (!range->path)
        return;

    struct tracked_file *file = find_or_add(tracker, range->path);
    note_version(tracker, file, range);
    file->known = *known_now(tracker, file);
    if (range->written) {
        file->known = range->content;
        file->read = (struct digest){0};
    } else if (range->replaced.hex[0]) {
        if (digest_eq(&file->known, &range->replaced))
            file->known = range->content;
        if (digest_eq(&file->read, &range->replaced))
            file->read = range->content;
    } else {
        note_read(tracker, file, range);
    }
}

void read_tracker_copy(struct read_tracker *copy, const struct read_tracker *tracker)
{
    copy->deliveries = tracker->deliveries;
    vec_each (file, &tracker->files) {
        struct tracked_file *twin = xmalloc(sizeof *twin);
        *twin = **file;
        twin->path = xstrdup(twin->path);
        twin->history = (struct line_history){0};
        memset(&twin->parts, 0, sizeof twin->parts);
        vec_each (part, &(*file)->parts)
            vec_push(&twin->parts, *part);
        vec_push(&copy->files, twin);
    }
}

void read_tracker_deliver(struct read_tracker *tracker)
{
    tracker->deliveries++;
}

const struct digest *read_tracker_has_whole(const struct read_tracker *tracker, const char *path)
{
    size_t index;
    const struct tracked_file *file = find(tracker, path, &index);
    const struct digest *known = file ? known_now(tracker, file) : NULL;

    return known && known->hex[0] ? known : NULL;
}

void read_tracker_lines(const struct read_tracker *tracker, const struct read_range *range,
                        bool *has)
{
    size_t index;
    const struct tracked_file *file = find(tracker, range->path, &index);

    if (!file)
        return;
    if (digest_eq(&file->known, &range->content) || digest_eq(&file->read, &range->content))
        memset(has, true, range->lines);
    else if (digest_eq(&file->reading, &range->content))
        vec_each (part, &file->parts)
            for (uint64_t line = part->from; line < MIN(part->to, range->lines); line++)
                has[line] = true;
}

struct line_history read_tracker_history(const struct read_tracker *tracker, const char *path)
{
    size_t index;
    const struct tracked_file *file = find(tracker, path, &index);
    struct line_history copy = file ? line_history_copy(&file->history) : (struct line_history){0};

    bring_up_to_date(tracker, &copy);
    return copy;
}

void read_tracker_keep(struct read_tracker *tracker, const char *path,
                       const struct line_history *history)
{
    struct tracked_file *file = find_or_add(tracker, path);

    line_history_release(&file->history);
    file->history = line_history_copy(history);
    keep_within_limits(tracker, file);
}

bool read_tracker_fits_other(const struct read_tracker *tracker, const char *path,
                             const struct line_edit *edit)
{
    vec_each (file, &tracker->files) {
        struct line_history history = (*file)->history;
        history.reply = tracker->deliveries;
        if (!streq((*file)->path, path) && line_edit_fits_shown(edit, &history))
            return true;
    }
    return false;
}
