#include "sandbox/hindrance.h"

#include <ctype.h>

#include "base/path.h"
#include "os/fs.h"
#include "sandbox/layout.h"

#define MAX_REASONS 4
#define MAX_PATHS 500
#define OWN_PROCESSES "it sees only the sandbox's own processes and ports"
#define INTERRUPTED "a signal came while brisk looked at one of its calls"

/* Programs differ in the case of the first letter, so that is left out. */
static const struct {
    const char *words, *reason;
    bool needs_failure;
} refusals[] = {
    {"ead-only file system", "it tried to write to a protected place"},
    {"EROFS", "it tried to write to a protected place"},
    {"evice or resource busy", "it tried to move or delete a protected file"},
    {"EBUSY", "it tried to move or delete a protected file"},
    {"ross-device link", "it tried to move or link a file from one mount to another", true},
    {"ermission denied", "it was denied something, and has fewer rights there", true},
    {"EACCES", "it was denied something, and has fewer rights there", true},
    {"peration not permitted", "it was denied something, and has fewer rights there", true},
    {"no new privileges", "it was denied something, and has fewer rights there"},
    {"o such process", OWN_PROCESSES, true},
    {HINDRANCE_STAND_IN, "it used a variable that holds only a stand-in"},
    {"nterrupted system call", INTERRUPTED},
    {"EINTR", INTERRUPTED, true},
    {"pen display", "it cannot reach the display", true},
};

void hindrance_add(struct strlist *reasons, const char *format, ...)
{
    AUTO(buf) reason = BUF_INIT;
    va_list args;

    va_start(args, format);
    buf_vaddf(&reason, format, args);
    va_end(args);
    if (reasons->len < MAX_REASONS && !strlist_has(reasons, reason.ptr))
        strlist_add(reasons, reason.ptr);
}

void refusal_scan_add(struct refusal_scan *scan, struct str bytes)
{
    AUTO(buf) text = BUF_INIT;

    buf_add(&text, (struct str){scan->tail, scan->tail_len});
    buf_add(&text, bytes);
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (str_has(buf_str(&text), refusals[i].words))
            scan->seen |= 1U << i;
    scan->tail_len = MIN(text.len, sizeof scan->tail);
    memcpy(scan->tail, buf_cstr(&text) + text.len - scan->tail_len, scan->tail_len);
}

void hindrance_from_refusals(const struct refusal_scan *scan, bool failed, struct strlist *reasons)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (scan->seen & 1U << i && (failed || !refusals[i].needs_failure))
            hindrance_add(reasons, "%s", refusals[i].reason);
}

/* Take the next run of letters, digits and `marks`. */
static bool next_word(struct str *rest, const char *marks, struct str *word)
{
    size_t from = 0, to = 0;

    for (; to < rest->len; to++) {
        unsigned char byte = (unsigned char)rest->ptr[to];
        if (isalnum(byte) || byte >= 0x80 || (byte && strchr(marks, byte)))
            continue;
        if (to > from)
            break;
        from = to + 1;
    }
    *word = str_slice(*rest, from, to);
    *rest = str_from(*rest, to);
    return word->len;
}

static bool is_out_of_sight(const struct view *view, const char *path)
{
    /* Opening a hidden file or folder is noticed by itself, but connecting to a socket is not. */
    vec_each (hidden, &view->hidden)
        if (streq(*hidden, path) ? !fs_is_file(path) && !fs_is_folder(path)
                                 : !!path_below(*hidden, path))
            return true;
    /* The folders on the way to a mount are there, though they hold nothing else. */
    vec_each (folder, &view->folders)
        if (path_below(path, folder->path))
            return false;
    return layout_is_private(view, path);
}

void hindrance_from_paths(const struct view *view, const char *folder, struct str text,
                          struct strlist *reasons)
{
    size_t checked = 0;

    for (struct str word; checked < MAX_PATHS && next_word(&text, "/._-+@", &word);) {
        if (str_find_byte(word, '/') == STR_NONE)
            continue;

        AUTO_FREE char *name = str_dup(word), *joined = path_join(folder, name);
        AUTO_FREE char *real = fs_exists(joined) ? fs_resolve(joined) : NULL;
        checked++;
        /* A link may be out of sight although its target is not. */
        if (real && (is_out_of_sight(view, real) ||
                     (!strstr(joined, "/..") && is_out_of_sight(view, joined))))
            hindrance_add(reasons, "it cannot see `%s`", name);
    }
}

void hindrance_from_variables(const struct strlist *withheld, struct str text,
                              struct strlist *reasons)
{
    for (struct str word; withheld->len && next_word(&text, "_", &word);)
        vec_each (name, withheld)
            if (str_is(word, *name))
                hindrance_add(reasons, "it does not get the variable %s", *name);
}

void hindrance_from_program(const char *command, struct strlist *reasons)
{
    struct str name = {command, strcspn(command, " ")};

    if (str_among(name, "ps pgrep pidof pkill killall top lsof fuser ss netstat ip ifconfig"))
        hindrance_add(reasons, OWN_PROCESSES);
}
