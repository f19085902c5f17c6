/* The tool that runs a command line in bash. */
#pragma once

#include "tools/core/tool.h"

#define RUN_SHELL_COMMAND_PARAMETERS                                                               \
    "{\"type\":\"object\",\"properties\":{"                                                        \
    "\"command\":{\"type\":\"string\"},"                                                           \
    "\"is_background\":{\"type\":\"boolean\",\"description\":\"For servers\"},"                    \
    "\"timeout\":{\"type\":\"integer\",\"description\":\"ms\"},"                                   \
    "\"directory\":{\"type\":\"string\"},"                                                         \
    "\"outside_sandbox\":{\"type\":\"boolean\"}"                                                   \
    "},\"required\":[\"command\"]}"

extern const struct tool tool_run_shell_command;
