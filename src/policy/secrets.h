/* Guessing from names which files and values hold keys or passwords. */
#pragma once

#include "config/config.h"

/* Whether a file's name or place suggests that it holds keys or passwords. */
bool secret_likely(const struct config *config, const char *path);

/* Whether a real path lies among brisk's data, whose logs and copies quote every project. */
bool secret_is_own_data(const struct config *config, const char *path);

/* Whether this is a .pem file with certificates, comments, and nothing else. */
bool secret_is_only_certificates(const char *path);

/* Whether the name of a setting, a variable or a header suggests that its value is a key. */
bool secret_named(struct str name);

/* Whether a path lies below a folder of secrets, such as `.ssh`. */
bool secret_in_folder(const char *path);

/* The part of NAME=value that seems to be a key or a password: the value, a URL's login, or
 * nothing. */
struct str secret_in_assignment(const char *assignment);

/* Whether text from an `.npmrc` seems to hold one. */
bool secret_in_npm_settings(struct str text);
