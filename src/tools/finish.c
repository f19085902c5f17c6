#include "tools/finish.h"

const struct tool tool_finish = {
    .schema.name = "finish",
    .schema.description =
        "Give your final answer in the same reply as your last edits, checks or git commands. Do "
        "not wait to see them pass, and assert what you would read: the user gets the answer only "
        "if all succeed (a failure behind "
        "a pipe or ; counts); otherwise you get the results and can mend it. Omit answer if a "
        "skill's or file's output is itself what the user wants.",
    .schema.parameters =
        "{\"type\":\"object\",\"properties\":{\"answer\":{\"type\":\"string\"},"
        "\"again\":{\"type\":\"boolean\",\"description\":\"Reuse your withheld answer\"}}}",
    .kind = TOOL_OTHER,
};
