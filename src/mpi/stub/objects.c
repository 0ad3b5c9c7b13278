#include "mpi/stub/objects.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* It may run before any constructor, and before a sanitizer can serve the C library's functions. */
ucg_dlsym_t* ucg_real_dlsym(void) {
  static const char* const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
  static ucg_dlsym_t* _Atomic real;
  for (size_t i = 0; real == NULL && i < sizeof versions / sizeof *versions; ++i)
    real = (ucg_dlsym_t*)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
  return real;
}

struct link_map* ucg_object_at(const void* address) {
  Dl_info info;
  struct link_map* object = NULL;
  return dladdr1(address, &info, (void**)&object, RTLD_DL_LINKMAP) != 0 ? object : NULL;
}

struct link_map* ucg_stub_object(void) { return ucg_object_at((const void*)ucg_stub_object); }

void* ucg_open_object(const struct link_map* object) {
  return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

static void* symbol_of_file(const char* path, const char* name) {
  void* handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL) return NULL;
  struct link_map* object = NULL;
  dlinfo(handle, RTLD_DI_LINKMAP, (void*)&object);
  void* symbol = ucg_real_dlsym()(handle, name);
  const bool is_own = symbol != NULL && ucg_object_at(symbol) == object;
  dlclose(handle);
  return is_own ? symbol : NULL;
}

void* ucg_own_symbol(const struct link_map* object, const char* name) {
  return symbol_of_file(object->l_name, name);
}

typedef struct {
  const struct link_map* start;
  bool has_started;
  int to_skip;
  char path[PATH_MAX];
} search_t;

/* The loader holds a lock meanwhile, so this only copies the path. */
static int copy_path(struct dl_phdr_info* object, size_t size, void* state) {
  (void)size;
  search_t* search = state;
  if (!search->has_started) {
    search->has_started = object->dlpi_name == search->start->l_name;
    return 0;
  }
  if (search->to_skip-- > 0) return 0;
  snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
  return 1;
}

void* ucg_symbol_after(const struct link_map* object, const char* name) {
  search_t search = {.start = object};
  for (int skipped = 0; object != NULL; ++skipped) {
    search.has_started = false;
    search.to_skip = skipped;
    if (dl_iterate_phdr(copy_path, &search) == 0) break;
    void* symbol = symbol_of_file(search.path, name);
    if (symbol != NULL) return symbol;
  }
  return NULL;
}

/* A library that was opened with RTLD_LOCAL, as Python's extensions are, is not next to anything.
 */
void* ucg_hidden_symbol(const char* name) {
  void* symbol = ucg_real_dlsym()(RTLD_NEXT, name);
  return symbol != NULL ? symbol : ucg_symbol_after(ucg_stub_object(), name);
}
