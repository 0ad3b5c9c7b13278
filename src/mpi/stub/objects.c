#include "mpi/stub/objects.h"

#include <dlfcn.h>

/* It may run before any constructor, and before a sanitizer can serve the C library's functions. */
ucg_dlsym_t* ucg_real_dlsym(void) {
  static const char* const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
  static ucg_dlsym_t* _Atomic real;
  for (size_t i = 0; real == NULL && i < sizeof versions / sizeof *versions; ++i)
    real = (ucg_dlsym_t*)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
  return real;
}

struct link_map* ucg_stub_object(void) {
  static struct link_map* _Atomic stub;
  Dl_info info;
  struct link_map* object = stub;
  if (object == NULL &&
      dladdr1((const void*)ucg_stub_object, &info, (void**)&object, RTLD_DL_LINKMAP) != 0)
    stub = object;
  return object;
}

typedef struct {
  ElfW(Addr) address;
  struct link_map* stub;
  struct link_map* found;
} holder_t;

/* The loader's list does not change during a visit. */
static int find_holder(struct dl_phdr_info* object, size_t size, void* state) {
  (void)size;
  holder_t* holder = state;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &object->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD ||
        holder->address - object->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
      continue;
    holder->found = holder->stub;
    while (holder->found->l_prev != NULL) holder->found = holder->found->l_prev;
    while (holder->found != NULL && holder->found->l_name != object->dlpi_name)
      holder->found = holder->found->l_next;
    return 1;
  }
  return 0;
}

/* dladdr would also search all of the object's symbols, for each of a thousand names. */
struct link_map* ucg_object_at(const void* address) {
  holder_t holder = {(ElfW(Addr))address, ucg_stub_object(), NULL};
  dl_iterate_phdr(find_holder, &holder);
  return holder.found;
}

void* ucg_open_object(const struct link_map* object) {
  return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

void* ucg_own_symbol(const char* path, const char* name) {
  void* handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL) return NULL;
  struct link_map* object = NULL;
  dlinfo(handle, RTLD_DI_LINKMAP, (void*)&object);
  void* symbol = ucg_real_dlsym()(handle, name);
  const bool is_own = symbol != NULL && ucg_object_at(symbol) == object;
  dlclose(handle);
  return is_own ? symbol : NULL;
}

typedef struct {
  size_t to_skip;
  struct dl_phdr_info* found;
} search_t;

static int visit(struct dl_phdr_info* object, size_t size, void* state) {
  (void)size;
  search_t* search = state;
  if (search->to_skip-- > 0) return 0;
  *search->found = *object;
  return 1;
}

bool ucg_nth_object(size_t index, struct dl_phdr_info* object) {
  search_t search = {index, object};
  return dl_iterate_phdr(visit, &search) != 0;
}

void* ucg_symbol_after(const struct link_map* object, const char* name) {
  bool is_after = false;
  struct dl_phdr_info each;
  for (size_t index = 0; object != NULL && ucg_nth_object(index, &each); ++index) {
    void* symbol = is_after ? ucg_own_symbol(each.dlpi_name, name) : NULL;
    if (symbol != NULL) return symbol;
    is_after |= each.dlpi_name == object->l_name;
  }
  return NULL;
}

/* A library that was opened with RTLD_LOCAL, as Python's extensions are, is not next to anything.
 */
void* ucg_hidden_symbol(const char* name) {
  void* symbol = ucg_real_dlsym()(RTLD_NEXT, name);
  return symbol != NULL ? symbol : ucg_symbol_after(ucg_stub_object(), name);
}
