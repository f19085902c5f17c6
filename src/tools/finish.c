#include "tools/finish.h"

const struct tool tool_finish = {
    .schema.name = "finish",
    .schema.description =
        "Give your final answer in the same reply as your last edits, checks or git commands. Do "
        "not wait to see them pass, and assert what you would read: the user gets the answer only "
        "if all succeed, even behind a pipe, ; or || (put ! before one that should fail); else you "
        "get the results. Omit answer if a skill's or file's output is what the user wants.",
    .schema.parameters =
        "{\"type\":\"object\",\"properties\":{\"answer\":{\"type\":\"string\"},"
        "\"again\":{\"type\":\"boolean\",\"description\":\"Reuse your withheld answer\"}}}",
    .kind = TOOL_OTHER,
};
