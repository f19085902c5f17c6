/* The shell parser, what is built on it, and the cleaning of output. Nothing is run. */
#include "fuzz.h"
#include "text/plain.h"
#include "tools/shell/classify/plan.h"
#include "tools/shell/run_shell_command.h"
#include "tools/shell/watch.h"

static void check_plan(const char *line)
{
    struct config config = {.cwd = "/nowhere/work", .root = "/nowhere/work", .home = "/nowhere"};
    struct call *call = call_new(&tool_run_shell_command, "{\"command\":\"\"}", NULL);
    size_t judged = 0;

    call->workspace = &(struct workspace){.config = &config};
    call->policy.config = &config;
    bool harmless =
        shell_plan(call, line, &(struct shell_place){config.cwd}, &(struct shell_needs){0});
    vec_each (access, &call->accesses) {
        if (access->implied)
            continue;
        judged += access->kind == ACCESS_RUN;
        assert(!harmless || access->kind == ACCESS_READ || (access->harmless && !access->opaque));
    }
    assert(judged);
    call_free(call);
}

static void check_plain(struct str bytes)
{
    struct buf out = BUF_INIT;

    plain_feed(&(struct plain){0}, bytes, &out);
    assert(out.len <= bytes.len && !str_has(buf_str(&out), "\033"));
    buf_release(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = str_dup(fuzz_input(data, size));

    check_plan(line);
    watch_is_blind(line);
    check_plain(fuzz_input(data, size));
    free(line);
    return 0;
}
