#include "tools/files/write_file.h"
#include "base/utf8.h"
#include "text/encoding.h"
#include "text/formats/notebook.h"
#include "tools/files/change.h"

struct writing {
    struct change change;
    bool starts_as_shown; /* the content starts with a numbered line that the model was shown */
};

static int check_overwrite(const char *name, const struct change *change, struct str text,
                           struct err *err)
{
    AUTO(buf) cells = BUF_INIT;

    if (!utf8_valid(text) || str_find_byte(text, '\0') != STR_NONE)
        return err_set(
            err, "%s holds bytes that are not UTF-8 text, and a rewrite would lose them; use edit",
            name);
    if (digest_eq(&change->known, &change->found))
        return 0;
    if (notebook_is_named(name) && notebook_to_text(text, &cells))
        return err_set(err, "%s is a notebook, and a rewrite would lose its outputs; use edit",
                       name);
    if (change->old_bytes.len > READ_WHOLE_BYTES)
        return err_set(err, "%s is too large to read whole, so it cannot be overwritten; use edit",
                       name);
    if (change->known.hex[0])
        return err_set(err, "%s has changed since you read it; read it again first", name);
    return err_set(err, "%s exists; read all of it first, or use edit", name);
}

static bool ends_all_lines_in_crlf(struct str text)
{
    bool any = false;

    for (struct str line, end; str_line_and_end(&text, &line, &end) && end.len; any = true)
        if (!str_is(end, "\r\n"))
            return false;
    return any;
}

/* Rows of data may start with a number and a bar too. So in a new file the numbers count as pasted
 * only if they run on without a gap, and some line is blank or indented, or was shown so. */
static bool is_pasted(const struct writing *writing, struct str content, struct str old)
{
    bool like_code = old.len || writing->starts_as_shown;
    struct anchor anchor;
    size_t next = 0;

    if (!writing->change.numbered || !has_pasted_numbers(content, old))
        return false;
    for (struct str line; !like_code && str_line(&content, &line); next = anchor.number + 1) {
        if (!anchor_parse(line, &anchor) || (next && anchor.number != next))
            return false;
        like_code = anchor.indent.len || !anchor.proof.len;
    }
    return like_code;
}

static int compose(struct call *call, struct change *change, struct buf *text, struct err *err)
{
    struct str content = json_str(call->args, "content");
    bool crlf = ends_all_lines_in_crlf(buf_str(text));

    if (text->len && check_overwrite(call->subject, change, buf_str(text), err) < 0)
        return -1;
    /* Encoding the new text restores the file's own BOM. */
    if (encoding_of(buf_str(&change->old_bytes)) != ENCODING_PLAIN)
        str_skip(&content, UTF8_BOM);

    AUTO(buf) unnumbered = BUF_INIT;
    if (is_pasted(call->state, content, buf_str(text))) {
        unnumber_lines(&unnumbered, content);
        content = buf_str(&unnumbered);
    }
    buf_truncate(text, 0);
    for (struct str line, end; str_line_and_end(&content, &line, &end);) {
        buf_add(text, line);
        buf_add(text, crlf && end.len ? STR("\r\n") : end);
    }
    buf_addf(&change->report, "%s %s%s.", change->exists ? "Wrote" : "Created", call->subject,
             crlf ? ", keeping its CRLF line ends" : "");
    if (unnumbered.len)
        buf_adds(&change->report, CHANGE_UNNUMBERED_REMARK);
    change->written = true;
    return 0;
}

static int plan(struct call *call, struct err *err)
{
    struct writing *writing = call->state;
    struct str content = json_str(call->args, "content"), line;
    struct line_edit probe = {0};

    if (str_line(&content, &line) && anchor_parse(line, &probe.first)) {
        probe.last = probe.first;
        writing->starts_as_shown =
            read_tracker_fits_other(&call->workspace->read_tracker, NULL, &probe);
    }
    writing->change.creates = true;
    return change_plan(call, compose, err);
}

#define STEPS                                                                                      \
    CHANGE_STEPS, .state_size = sizeof(struct writing), .plan = plan, .release = change_release
#define DESCRIPTION "Create a file and its folders, or overwrite one you have read in full."
#define PARAMETERS(more)                                                                           \
    "{\"type\":\"object\",\"properties\":{"                                                        \
    "\"file_path\":{\"type\":\"string\"},"                                                         \
    "\"content\":{\"type\":\"string\"}" more "},"                                                  \
    "\"required\":[\"file_path\",\"content\"]}"

static const struct tool unfused = {
    .schema = {"write_file", DESCRIPTION, PARAMETERS("")},
    STEPS,
};

const struct tool tool_write_file = {
    .schema = {"write_file", DESCRIPTION, PARAMETERS(",\"then\":{\"type\":\"string\"}")},
    .unfused = &unfused,
    STEPS,
};
