#include "policy/secrets.h"

#include <strings.h>

#include "base/path.h"
#include "os/fs.h"

#define MAX_SETTING_DIGITS 6

#define MAX_BUNDLE_BYTES (4 * MIB)

/* clang-format off */
static const char *const names[] = {
    ".envrc", ".env~", "#.env#", ".dev.vars", ".secrets", ".netrc", ".npmrc", ".pypirc", ".pgpass",
    ".git-credentials", ".htpasswd", ".vault-token", "kubeconfig", "credentials",
    "credentials.json", "credentials.toml", "oauth_creds.json", "service-account.json",
    "service_account.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
};
static const char *const starts[] = {
    ".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
};
static const char *const endings[] = {
    ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx",
    ".tfstate", ".tfstate.backup", ".tfvars", ".apps.googleusercontent.com.json",
};
static const char *const public_endings[] = {".example", ".sample", ".template", ".dist", ".pub"};
static const char *const folders[] = {
    "/.ssh/", "/.aws/", "/.gnupg/", "/.kube/", "/.azure/", "/.secrets/",
};
/* clang-format on */

static bool ends_in_any(struct str name, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_is_nocase(str_from(name, name.len - strlen(list[i])), list[i]))
            return true;
    return false;
}

bool secret_in_folder(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

static bool has_secret_name(const struct config *config, const char *path)
{
    const char *name = path_name(path);

    if (ends_in_any(str_of(name), public_endings, COUNT_OF(public_endings)))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncasecmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    if (secret_in_folder(path))
        return true;
    /* The user's own settings may hold a model key. */
    if (streq(name, "settings.json"))
        return path_below(config->qwen_home, path) || path_below(config->own_home, path);
    return ends_in_any(str_of(name), endings, COUNT_OF(endings));
}

/* A folder called `credentials` or `.env` is a package or a virtualenv. */
bool secret_likely(const struct config *config, const char *path)
{
    return has_secret_name(config, path) && !fs_is_folder(path);
}

bool secret_is_own_data(const struct config *config, const char *path)
{
    vec_each (folder, &config->real_data_homes)
        if (str_of(path_below(*folder, path)).len)
            return true;
    return false;
}

bool secret_is_only_certificates(const char *path)
{
    AUTO(buf) text = BUF_INIT;
    bool inside = false, any = false;

    if (!str_ends(str_of(path), ".pem") || fs_read(path, MAX_BUNDLE_BYTES, &text, NULL) < 0)
        return false;
    for (struct str rest = buf_str(&text), line; str_line(&rest, &line);) {
        if (str_is(line, inside ? "-----END CERTIFICATE-----" : "-----BEGIN CERTIFICATE-----"))
            inside = !inside;
        else if (str_has(line, "-----") || (!inside && line.len && !str_starts(line, "#")))
            return false;
        any |= inside;
    }
    return any && !inside;
}

bool secret_named(struct str name)
{
    static const char *const words[] = {
        "key",  "token",         "secret",      "password", "passwd",
        "auth", "authorization", "credentials", "cookie",
    };

    return ends_in_any(name, words, COUNT_OF(words)) && !str_is(name, "envKey");
}

static bool has_url_with_password(struct str text)
{
    for (size_t at; (at = str_find(text, STR("://"))) != STR_NONE;) {
        text = str_from(text, at + 3);

        struct str server = str_slice(text, 0, str_find_byte(text, '/'));
        size_t end = str_find_byte(server, '@');
        if (end != STR_NONE && str_find_byte(server, ':') < end)
            return true;
    }
    return false;
}

static bool is_secret_word(struct str word)
{
    return secret_named(word) || str_among(word, "PAT PASS PASSPHRASE SECRETS KEYS DSN WEBHOOK");
}

/* AUTH_ENABLED=false and TOKEN_LIMIT=100 are settings, and PASSWORD=100 is none. */
static bool names_secret(struct str name, struct str value)
{
    bool any = false, last = false;

    for (struct str word; str_split(&name, '_', &word);)
        any |= last = is_secret_word(word);
    if (str_among(value, "0 1 true false True False TRUE FALSE yes no on off none"))
        return false;
    return value.len <= MAX_SETTING_DIGITS && str_to_int(value, &(int64_t){0}) ? last : any;
}

struct str secret_in_assignment(const char *assignment)
{
    struct str value = str_of(assignment), name = STR("");

    str_split(&value, '=', &name);
    if (str_starts(name, "GIT_CONFIG_KEY_"))
        return STR("");
    if (names_secret(name, value) || str_has(value, "PRIVATE KEY"))
        return value;
    if (!has_url_with_password(value))
        return STR("");
    return str_slice(value, str_find(value, STR("://")) + 3,
                     (size_t)(strrchr(value.ptr, '@') - value.ptr));
}

bool secret_in_npm_settings(struct str text)
{
    return str_has(text, "_auth") || str_has(text, "_password") || has_url_with_password(text);
}
