#include "tools/finish.h"

const struct tool tool_finish = {
    .schema.name = "finish",
    .schema.description =
        "Give your final answer. Add it to every reply whose edits, checks or git commands may be "
        "the last, however large the change, and assert what you would read. It risks nothing: the "
        "user gets it only if all succeed, even behind a pipe or ;. Else you get the results, and "
        "can reuse it. Omit answer if a skill's or file's output is what the user wants.",
    .schema.parameters =
        "{\"type\":\"object\",\"properties\":{\"answer\":{\"type\":\"string\"},"
        "\"again\":{\"type\":\"boolean\",\"description\":\"Reuse your withheld answer\"}}}",
    .kind = TOOL_OTHER,
};
