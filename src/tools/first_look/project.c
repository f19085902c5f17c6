#include "tools/first_look/project.h"

#include "base/utf8.h"
#include "code/split.h"

#define MAX_SCRIPT_BYTES 120
#define CHANGELOG_LINES 24
#define CHANGELOG_LEAST_LINES 8

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The start of a path, up to and with its slash number `depth` or else its last. */
static struct str folder_of(const char *name, size_t depth)
{
    const char *end = name;

    for (const char *slash; depth-- && (slash = strchr(end, '/'));)
        end = slash + 1;
    return (struct str){name, (size_t)(end - name)};
}

/* Files at the top by name, and folders with the number of their files. At depth 0, all by name. */
static void write_map(const char **names, size_t count, size_t depth, struct buf *out)
{
    for (size_t from = 0, to; from < count; from = to) {
        struct str folder = folder_of(names[from], depth);
        for (to = from + 1;
             folder.len && to < count && str_eq(folder_of(names[to], depth), folder);)
            to++;
        if (to - from == 1)
            buf_addf(out, " %s", names[from]);
        else
            buf_addf(out, " %.*s(%zu)", STR_ARG(folder), to - from);
    }
}

void project_map(const struct tree *tree, size_t room, struct buf *out)
{
    static const size_t depths[] = {0, 2, 1};
    const char **names = xcalloc(tree->files.len + 1, sizeof *names);
    struct buf map = BUF_INIT;
    size_t count = 0;

    vec_each (file, &tree->files)
        if (*file->name != '.')
            names[count++] = file->name;
    qsort(names, count, sizeof *names, by_name);
    for (size_t i = count > room; count && i < COUNT_OF(depths); i++) {
        buf_truncate(&map, 0);
        buf_adds(&map, tree->look->timed_out ? "Some of the files:" : "Files:");
        write_map(names, count, depths[i], &map);
        if (map.len < room) {
            buf_addf(out, "%s\n", map.ptr);
            break;
        }
    }
    buf_release(&map);
    free(names);
}

/* The first row whose file is at the top of the tree, and holds the mark, tells how tests are run.
 */
static const struct {
    const char *file, *mark, *command;
} test_runners[] = {
    {"package.json", "\"test\":", "npm test"},
    {"Cargo.toml", "", "cargo test"},
    {"go.mod", "", "go test ./..."},
    {"tests/runtests.py", "", "python tests/runtests.py"},
    {"pytest.ini", "", "pytest"},
    {"pyproject.toml", "pytest", "pytest"},
    {"setup.cfg", "pytest", "pytest"},
    {"tox.ini", "pytest", "pytest"},
    {"conftest.py", "", "pytest"},
    {"pom.xml", "", "mvn test"},
    {"gradlew", "", "./gradlew test"},
    {".rspec", "", "bundle exec rspec"},
    {"Rakefile", "test", "bundle exec rake test"},
    {"composer.json", "phpunit", "vendor/bin/phpunit"},
    {"mix.exs", "", "mix test"},
    {"Makefile", "\ntest:", "make test"},
    {"Makefile", "\ncheck:", "make check"},
    {"CMakeLists.txt", "enable_testing", "ctest"},
};

static struct tree_file *find_file(const struct tree *tree, const char *name)
{
    vec_each (file, &tree->files)
        if (streq(file->name, name))
            return file;
    return NULL;
}

void project_tests(struct tree *tree, size_t room, struct buf *out)
{
    size_t before = out->len;

    for (size_t i = 0; i < COUNT_OF(test_runners); i++) {
        struct tree_file *file = find_file(tree, test_runners[i].file);
        struct str mark = str_of(test_runners[i].mark), script;
        if (!file || (mark.len && !(tree_load(tree, file) && str_has(file->code->text, mark.ptr))))
            continue;

        buf_addf(out, "Tests, going by %s: %s", file->name, test_runners[i].command);
        if (str_starts(mark, "\"")) {
            struct str rest =
                str_from(file->code->text, str_find(file->code->text, mark) + mark.len);
            if (str_line(&rest, &script) && script.len <= MAX_SCRIPT_BYTES && utf8_valid(script))
                buf_addf(
                    out, ", which runs %.*s",
                    STR_ARG(str_trim(str_slice(script, 0, script.len - str_ends(script, ",")))));
        }
        buf_addc(out, '\n');
        if (out->len - before > room)
            buf_truncate(out, before);
        return;
    }
}

bool project_is_changelog(const char *name)
{
    static const char *const names[] = {"changelog", "changes", "history", "news"};
    struct str base = split_leading(str_of(name)), extension = str_of(name + base.len);

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is_nocase(base, names[i]))
            return !extension.len || str_among(extension, ".md .rst .txt");
    return false;
}

/* Such as `## 1.2.0`, `Version 3.1` or `Unreleased`. */
static bool is_release_heading(struct str line)
{
    struct str word;

    if (!line.len || strchr(" \t-*", *line.ptr) || !split_word(&line, &word))
        return false;
    return split_is_digit(word.ptr[word.len - 1]) ||
           str_among(word, "Version Unreleased unreleased");
}

void project_changelog(struct excerpts *excerpts, struct tree *tree, size_t limit)
{
    vec_each (file, &tree->files) {
        if (!project_is_changelog(file->name) || !tree_load(tree, file))
            continue;

        uint32_t end = 0;
        /* The first lines may hold both a version and the word "Unreleased". */
        for (bool within = false; end < CHANGELOG_LINES; end++) {
            bool is_heading = is_release_heading(outline_text(&file->code->outline, end, end + 1));
            if (is_heading && within && end >= CHANGELOG_LEAST_LINES)
                break;
            within |= is_heading;
        }
        if (!excerpts_add(excerpts, file, 0, end, limit))
            excerpts_add(excerpts, file, 0, end / 2, limit);
        return;
    }
}
