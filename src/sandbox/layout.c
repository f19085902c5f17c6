#include "sandbox/layout.h"

#include "base/path.h"
#include "os/fs.h"

/* A variable may move a cache. Some tools take the same variable as the place for a stand-in. */
static const struct cache {
    const char *variable, *usual, *below;
    bool has_stand_in;
} caches[] = {
    {"XDG_CACHE_HOME", "~/.cache", .has_stand_in = true},
    {"npm_config_cache", "~/.npm", .has_stand_in = true},
    {"GOPATH", "~/go", "pkg"},
    {"CARGO_HOME", "~/.cargo"},
    {"GRADLE_USER_HOME", "~/.gradle"},
    {"CCACHE_DIR", "~/.ccache"},
    {"MAVEN_USER_HOME", "~/.m2"},
    {"PNPM_HOME", "~/.local/share/pnpm"},
    {"GOCACHE", .has_stand_in = true},
    {"PIP_CACHE_DIR", .has_stand_in = true},
    {"UV_CACHE_DIR", .has_stand_in = true},
    {"GOMODCACHE"},
    {"CARGO_TARGET_DIR"},
};

static bool holds(const struct strlist *folders, const char *path)
{
    vec_each (folder, folders)
        if (path_below(*folder, path))
            return true;
    return false;
}

static bool lies_above(const char *folder, const struct strlist *paths)
{
    vec_each (path, paths)
        if (path_below(folder, *path))
            return true;
    return false;
}

static void add_real(struct strlist *folders, const char *path)
{
    AUTO_FREE char *real = fs_resolve(path);

    if (fs_is_folder(real) && !strlist_has(folders, real))
        strlist_add(folders, real);
}

static void show(struct layout *layout, const char *path)
{
    AUTO_FREE char *real = *path == '/' ? fs_resolve(path) : NULL;

    if (real && holds(&layout->private, real) && !strlist_has(&layout->private, real) &&
        !holds(&layout->shown, real) && layout->shown.len < VIEW_MAX_FOLDERS / 2)
        add_real(&layout->shown, real);
}

/* A write beside the project must fail, and not vanish in the private /tmp. A linked worktree keeps
 * its history in the main one. */
static void show_repository(struct layout *layout, const char *root)
{
    AUTO_FREE char *pointer = path_join(root, ".git");
    AUTO_FREE char *parent = path_parent(root);
    AUTO(buf) text = BUF_INIT;

    show(layout, parent);
    show(layout, root);
    fs_read(pointer, 4 * KIB, &text, NULL);

    struct str target = str_trim(buf_str(&text));
    size_t end = str_find(target, STR("/.git/"));
    if (end != STR_NONE && str_skip(&target, "gitdir: ")) {
        AUTO_FREE char *git = str_dup(str_slice(buf_str(&text), strlen("gitdir: "), end + 5));
        show(layout, git);
    }
}

/* /run holds the sockets of servers that would act for a command. With the network, a name server
 * may be needed from there, and Unix sockets are forbidden instead. */
static void choose_private(struct layout *layout, const struct policy *policy)
{
    const struct config *config = policy->config;

    add_real(&layout->private, "/tmp");
    add_real(&layout->private, "/var/tmp");
    if (!policy->sandbox_has_network)
        add_real(&layout->private, "/run");
    show_repository(layout, config->root);
    show(layout, config->home);
    for (struct str rest = str_of(config_env(config, "PATH")), entry;
         str_split(&rest, ':', &entry);) {
        AUTO_FREE char *folder = str_dup(entry), *prefix = path_parent(folder);

        if (streq(path_name(folder), "bin"))
            show(layout, prefix);
        show(layout, folder);
    }
}

int layout_init(struct layout *layout, const struct policy *policy, const char *scratch,
                const char *tmp, struct err *err)
{
    if (fs_make_folders(tmp, 0700, err) < 0)
        return -1;
    layout->scratch = fs_resolve(scratch);
    layout->tmp = fs_resolve(tmp);
    layout->store = path_join(layout->scratch, "sandbox");
    fs_remove_tree(layout->store); /* from a run of this session that was killed */
    choose_private(layout, policy);
    if (config_env(policy->config, "XDG_RUNTIME_DIR"))
        strlist_add(&layout->variables, "XDG_RUNTIME_DIR=/var/tmp");

    AUTO_FREE char *spare = path_join(layout->store, "spare");
    return fs_make_folders(spare, 0700, err);
}

void layout_release(struct layout *layout)
{
    if (layout->store)
        fs_remove_tree(layout->store);
    free(layout->store);
    free(layout->scratch);
    free(layout->tmp);
    strlist_release(&layout->caches);
    strlist_release(&layout->variables);
    strlist_release(&layout->private);
    strlist_release(&layout->shown);
}

/* The real path, for the caller to free; NULL if the user has named none. */
static char *locate(const struct cache *cache, const struct config *config)
{
    const char *given = config_env(config, cache->variable);
    const char *spelled = given && *given == '/' ? given : cache->usual;

    if (!spelled)
        return NULL;

    AUTO_FREE char *top = path_expand("/", config->home, spelled);
    AUTO_FREE char *path = path_join(top, cache->below ? cache->below : ".");
    return fs_resolve(path);
}

/* An overlay above a writable folder would swallow the writes to that too. */
static void choose_caches(struct layout *layout, const struct policy *policy,
                          struct strlist *folders)
{
    AUTO(strlist) writable = {0};

    policy_list_writable(policy, &writable);
    strlist_add(&writable, layout->scratch);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        AUTO_FREE char *path = locate(&caches[i], policy->config);

        if (path && fs_is_folder(path) && !holds(&writable, path) && !lies_above(path, &writable) &&
            !holds(folders, path) && !lies_above(path, folders))
            strlist_add(folders, path);
    }
}

static void choose_stand_ins(struct layout *layout, const struct policy *policy)
{
    AUTO(strlist) usable = {0};

    policy_list_writable(policy, &usable);
    strlist_extend(&usable, &layout->caches);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        AUTO_FREE char *path = locate(&caches[i], policy->config);

        if (path && caches[i].has_stand_in && !holds(&usable, path))
            strlist_addf(&layout->variables, "%s=/var/tmp/%s", caches[i].variable,
                         caches[i].variable);
    }
}

static char *prepare_overlay(const char *folder, const char *parent, size_t number)
{
    AUTO_FREE char *store = xasprintf("%s/%zu", parent, number);

    return view_prepare_overlay(folder, store);
}

int layout_overlay_caches(struct layout *layout, const struct namespaces *namespaces,
                          const struct policy *policy, struct err *err)
{
    AUTO(strlist) folders = {0}, options = {0};

    choose_caches(layout, policy, &folders);
    vec_each (folder, &folders) {
        char *prepared = prepare_overlay(*folder, layout->store, options.len);
        if (prepared) {
            strlist_add(&layout->caches, *folder);
            strlist_take(&options, prepared);
        }
    }
    if (view_share_overlays(namespaces, &layout->caches, &options, err) < 0)
        return -1;
    choose_stand_ins(layout, policy);
    return 0;
}

/* The stand-in lies on the disk, where what is missed in it leaves a trace. */
static void add_empty(const struct layout *layout, const char *folder, struct view *view)
{
    AUTO_FREE char *source = xasprintf("%s/empty-%zu", layout->store, view->folders.len);

    mkdir(source, 0755);
    view_add(view, VIEW_EMPTY, folder, source);
}

void layout_add_folders(const struct layout *layout, const struct policy *policy, enum place place,
                        const char *trial, struct view *view)
{
    AUTO_FREE char *spare = path_join(layout->store, "spare");
    AUTO(strlist) writable = {0}, readable = {0};

    vec_each (folder, &layout->private) {
        if (streq(*folder, "/run"))
            add_empty(layout, *folder, view);
        else
            view_add(view, VIEW_WRITABLE, *folder,
                     streq(*folder, "/var/tmp") ? spare : layout->tmp);
    }
    vec_each (folder, &layout->shown)
        view_add(view, VIEW_READ_ONLY, *folder, NULL);
    vec_each (folder, &policy->config->real_data_homes)
        if (fs_is_folder(*folder))
            add_empty(layout, *folder, view);
    vec_each (folder, &layout->caches)
        view_add(view, VIEW_WRITABLE, *folder, NULL);

    policy_list_writable(policy, &writable);
    policy_list_readable(policy, &readable);
    vec_each (folder, &readable)
        if (!holds(&writable, *folder) || streq(*folder, layout->scratch))
            view_add(view, VIEW_READ_ONLY, *folder, NULL);
    add_empty(layout, layout->store, view);
    view_add(view, VIEW_WRITABLE, layout->tmp, NULL);
    vec_each (folder, &writable) {
        if (streq(*folder, layout->tmp))
            continue;

        struct view_folder *added =
            view_add(view, place == PLACE_SANDBOX ? VIEW_WRITABLE : VIEW_READ_ONLY, *folder, NULL);
        if (place == PLACE_TRIAL)
            added->overlay = prepare_overlay(*folder, trial, view->folders.len);
    }
}

bool layout_is_private(const struct view *view, const char *path)
{
    const struct view_folder *nearest = NULL;

    vec_each (folder, &view->folders)
        if (path_below(folder->path, path) &&
            (!nearest || strlen(folder->path) >= strlen(nearest->path)))
            nearest = folder;
    return nearest && nearest->source;
}
