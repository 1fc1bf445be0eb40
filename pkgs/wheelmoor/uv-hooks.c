/* Preloaded into uv, which has no hooks of its own. uv.nix defines the names in capitals.
 *
 * `uv run ruff` installs a native program and starts it, with no Python in between that could repair
 * it. But uv always unlocks a venv once it has changed it, so that is when the repair runs.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* REAL(name) is the function that our function of that name hides. It is looked up at each call,
 * since another preloaded library may call ours before our constructor has run. */
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int lacks_python;
static char new_venv[PATH_MAX];

__attribute__((constructor)) static void start(void) {
    /* This library is the first entry of LD_PRELOAD. It is removed, so that the programs that uv
     * starts get only the other entries. */
    const char *all = getenv("LD_PRELOAD"), *others = all ? strchr(all, ':') : NULL;
    others ? setenv("LD_PRELOAD", others + 1, 1) : unsetenv("LD_PRELOAD");
}

static void run_hook(const char *action, const char *path) {
    char *arguments[] = {HOOK, (char *)action, (char *)path, NULL};
    pid_t child;
    if (posix_spawn(&child, HOOK, NULL, NULL, arguments, environ) == 0) {
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {}
    }
}

static int status_of(struct stat *status, const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return stat(path, status) == 0;
}

/* Calls `visit` with the path of each entry in the folder, until that returns true. */
static int any_in(const char *folder, int (*visit)(const char *, const void *), const void *data) {
    DIR *listing = opendir(folder);
    int found = 0;
    for (struct dirent *entry; listing && !found && (entry = readdir(listing));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        found = entry->d_name[0] != '.' && visit(path, data);
    }
    if (listing) closedir(listing);
    return found;
}

static int has_site_of_time(const char *library, const void *data) {
    const struct timespec *time = data;
    struct stat site;
    return status_of(&site, library, "site-packages") && site.st_mtim.tv_sec == time->tv_sec &&
           site.st_mtim.tv_nsec == time->tv_nsec;
}

/* Repairs the venv if its site-packages has changed. The test of sitecustomize.py is repeated here,
 * so that a uv with nothing to do starts no Python. */
static int repair_if_changed(const char *venv, const void *unused) {
    (void)unused;
    struct stat status;
    char lib[2 * PATH_MAX];
    snprintf(lib, sizeof lib, "%s/lib", venv);
    if (status_of(&status, venv, "pyvenv.cfg") &&
        !(status_of(&status, venv, ".wheelmoor/seen") && any_in(lib, has_site_of_time, &status.st_mtim)))
        run_hook("repair", venv);
    return 0;
}

/* uv locks a venv by VENV/.lock, all its tools by TOOLS/.lock, and a cached venv by VENV.lock. */
int flock(int descriptor, int operation) {
    int result = REAL(flock)(descriptor, operation), error = errno;
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (operation == LOCK_UN && readlink(link, path, sizeof path - 1) > 5) {
        char *ending = path + strlen(path) - 5;
        if (strcmp(ending, ".lock") == 0) {
            *ending = '\0';
            repair_if_changed(path, NULL);
            if (ending[-1] == '/') any_in(path, repair_if_changed, NULL);
        }
    }
    errno = error;
    return result;
}

/* In a project's venv, a pinned package is a link into the store. uv makes each folder of a wheel
 * before it puts files there. If that folder is such a link, it first becomes a copy.
 *
 * `uv venv` takes no lock, but its venv needs a garbage-collector root too. `finish` sees to that. */
int mkdir(const char *path, mode_t mode) {
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    char target[sizeof STORE] = "";
    pthread_mutex_lock(&one_at_a_time);
    if (readlink(path, target, sizeof target - 1) > 0 && strcmp(target, STORE) == 0) run_hook("copy", path);
    if (fnmatch("*/lib/python*/site-packages", path, 0) == 0) snprintf(new_venv, sizeof new_venv, "%s/../../..", path);
    pthread_mutex_unlock(&one_at_a_time);
    return REAL(mkdir)(path, mode);
}

/* When uv finds no Python that fits, it can't say which ones there are. So this function watches
 * for uv's error message, and `finish` then lists the Pythons. */
ssize_t write(int descriptor, const void *text, size_t length) {
    static const char complaint[] = "No interpreter found";
    if (descriptor == STDERR_FILENO && memmem(text, length, complaint, sizeof complaint - 1)) lacks_python = 1;
    /* REAL is not used here, because signal handlers call `write`, and dlsym takes a lock. */
    return syscall(SYS_write, descriptor, text, length);
}

__attribute__((destructor)) static void finish(void) {
    if (*new_venv) repair_if_changed(new_venv, NULL);
    if (lacks_python) fputs(PYTHONS_NOTE "\n", stderr);
}
