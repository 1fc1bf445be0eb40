/* Every library of a made-up NVIDIA driver; -DROLE_* picks which, and -DVERSION labels it.
 *
 * Like the real ones, they have no search path and open each other by bare name on first use.
 * What happens is appended to the file that MADE_UP_LOG names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *made_up_version(void) { return VERSION; }

#if defined ROLE_CUDA || defined ROLE_NVML
static void record(const char *event, const char *value) {
  const char *path = getenv("MADE_UP_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (log) {
    fprintf(log, "%s %s\n", event, value);
    fclose(log);
  }
}

static int setting(const char *name, int otherwise) {
  return getenv(name) ? atoi(getenv(name)) : otherwise;
}
#endif

#ifdef ROLE_CUDA
static void open_by_name(const char *label, const char *name) {
  void *library = dlopen(name, RTLD_NOW);
  const char *(*version)(void) = library ? dlsym(library, "made_up_version") : NULL;
  record(label, version ? version() : "absent");
}

int cuInit(unsigned flags) {
  record("cuInit", VERSION);
  open_by_name("ptxjitcompiler", "libnvidia-ptxjitcompiler.so.1");
  open_by_name("nvvm", "libnvidia-nvvm.so.4");
  open_by_name("gpucomp", "libnvidia-gpucomp.so." VERSION);
  open_by_name("decoy", "libhostonly.so.1");
  if (setting("MADE_UP_RESULT", 0) < 0) abort();
  return setting("MADE_UP_RESULT", 0);
}

int cuDriverGetVersion(int *version) {
  int branch = atoi(VERSION);
  *version = branch >= 580 ? 13990 : branch >= 525 ? 12020 : 11040;
  return 0;
}

int cuDeviceGetCount(int *count) { return *count = setting("MADE_UP_CARDS", 3), 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int device) {
  return snprintf(name, size, "Made-up card %d", device), 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  int capability = setting("MADE_UP_CAPABILITY", 86);
  return *value = attribute == 75 ? capability / 10 : capability % 10, 0;
}

/* libcudart asks for each entry point through these, and wants an answer for all. */
static int unsupported(void) { return 801; }
int cuGetProcAddress(const char *name, void **function, int version, unsigned long flags) {
  void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  int newer = !strcmp(name, "cuGetProcAddress") && version >= 12000;
  *function = dlsym(self, newer ? "cuGetProcAddress_v2" : name);
  if (!*function) *function = unsupported;
  return 0;
}
int cuGetProcAddress_v2(const char *name, void **function, int version, unsigned long flags,
                        int *status) {
  if (status) *status = 0;
  return cuGetProcAddress(name, function, version, flags);
}
#endif

#ifdef ROLE_NVML
int nvmlInit_v2(void) { return record("nvmlInit", VERSION), 0; }
int nvmlInit(void) { return nvmlInit_v2(); }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = setting("MADE_UP_CARDS", 3), 0; }
#endif

#ifdef ROLE_DXCORE
/* On WSL only libdxcore knows which of the driver stores is in use. */
void *open_in_store(const char *name) {
  Dl_info self;
  char path[4096];
  dladdr(open_in_store, &self);
  snprintf(path, sizeof path, "%.*s/../drivers/nv.inf_" VERSION "/%s",
           (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname, name);
  return dlopen(path, RTLD_NOW);
}
#endif

#ifdef ROLE_RELAY
/* WSL's libcuda.so.1 and libnvidia-ml.so.1 pass each call on to the driver store. */
typedef int (*entry)(long, long, long, long, long);
static entry find(const char *file, const char *name) {
  void *dxcore = dlopen("libdxcore.so", RTLD_NOW);
  void *(*open_in_store)(const char *) = dxcore ? dlsym(dxcore, "open_in_store") : NULL;
  void *library = open_in_store ? open_in_store(file) : NULL;
  return library ? dlsym(library, name) : NULL;
}
#define RELAY(file, name)                               \
  int name(long a, long b, long c, long d, long e) {    \
    entry function = find(file, #name);                 \
    return function ? function(a, b, c, d, e) : 999;    \
  }
RELAY("libcuda.so.1.1", cuInit)
RELAY("libcuda.so.1.1", cuDriverGetVersion)
RELAY("libcuda.so.1.1", cuDeviceGetCount)
RELAY("libcuda.so.1.1", cuDeviceGet)
RELAY("libcuda.so.1.1", cuDeviceGetName)
RELAY("libcuda.so.1.1", cuDeviceGetAttribute)
RELAY("libcuda.so.1.1", cuGetProcAddress)
RELAY("libcuda.so.1.1", cuGetProcAddress_v2)
RELAY("libnvidia-ml.so.1", nvmlInit)
RELAY("libnvidia-ml.so.1", nvmlInit_v2)
RELAY("libnvidia-ml.so.1", nvmlDeviceGetCount_v2)
#endif
