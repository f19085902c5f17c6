#include "tools/shell/watch.h"

#include "os/fs.h"
#include "text/shell/shell.h"
#include "tools/shell/env.h"

#define KILLED_BY_SIGPIPE "141"

/* The function gets $?, PIPESTATUS and $_. The last is only there so that $_ keeps its value. A
 * lone command whose status `!` has turned to 0 is no failure. Functions and subshells inherit
 * the DEBUG trap through `set -T`. The RETURN trap sees a function's last pipeline, and a subshell
 * sets an EXIT trap for its own. Sending stderr to /dev/null keeps all this out of `set -x`. */
static const char script[] =
    "brisk_watch() {\n"
    "    local each statuses=($2)\n"
    "    if (($1 || ${#statuses[@]} > 1)); then\n"
    "        for each in \"${statuses[@]}\"; do\n"
    "            ((each == 0)) || builtin echo \"$each\" >>\"$brisk_failures\" || :\n"
    "        done\n"
    "    fi\n"
    "    [[ $BASH_SUBSHELL == \"${brisk_depth-}\" ]] || trap \"$brisk_trap\" EXIT\n"
    "    brisk_depth=$BASH_SUBSHELL\n"
    "}\n"
    "brisk_return() { trap - DEBUG RETURN; return \"$1\"; }\n"
    "brisk_trap='{ brisk_watch $? \"${PIPESTATUS[*]-}\" \"$_\"; } 2>/dev/null'\n"
    "brisk_failures=$BRISK_FAILURES\n"
    "unset BRISK_WATCH BRISK_FAILURES\n"
    "set -T\n"
    "trap \"$brisk_trap\" DEBUG RETURN\n";

bool watch_is_needed(const char *command)
{
    return strpbrk(command, "|;\n`") || strstr(command, "$(");
}

/* Whether the command runs shell code that the traps would miss, or has traps of its own, which
 * `set -T` would change. */
static bool escapes(const struct shell_command *command)
{
    bool is_shell = false, exports = false;

    vec_each (word, &command->words) {
        struct str text = str_of(word->text);
        if (str_among(text, "eval trap +T") || (exports && str_is(text, "-f")) ||
            (is_shell && (word->kind > SHELL_GLOB || watch_is_needed(word->text))))
            return true;
        is_shell |= str_among(text, "sh bash dash zsh /bin/sh /bin/bash");
        exports |= str_is(text, "export");
    }
    vec_each (redirect, &command->redirects)
        if (is_shell && redirect->kind == SHELL_TEXT)
            return true;
    return false;
}

bool watch_is_blind(const char *command)
{
    struct shell_script parsed = {0};
    bool blind = shell_skim(command, &parsed) < 0 || parsed.background;

    vec_each (simple, &parsed.commands)
        blind |= escapes(*simple);
    shell_release(&parsed);
    return blind || str_ends(str_of(command), "\\");
}

/* The traps are set on the command's first line, so that bash's messages keep their line numbers.
 * The line after it shows them the last pipeline, whose statuses `eval` would replace. */
char *watch_wrap(const char *command)
{
    return xasprintf("eval \"$BRISK_WATCH\"; %s\n{ brisk_return $?; } 2>/dev/null", command);
}

void watch_set_env(struct strlist *env, const char *path)
{
    shell_env_set(env, "BRISK_WATCH", script);
    shell_env_set(env, "BRISK_FAILURES", path);
}

bool watch_saw_failure(const char *path, bool only_reads)
{
    AUTO(buf) noted = BUF_INIT;

    if (fs_read(path, 64 * KIB, &noted, NULL) < 0)
        return true;
    for (struct str rest = buf_str(&noted), status; str_line(&rest, &status);)
        if (!only_reads || !str_is(status, KILLED_BY_SIGPIPE))
            return true;
    return false;
}
