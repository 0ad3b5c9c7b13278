/* Symbols and the loaded objects that define them, as they would be found without the stub. */
#ifndef UCG_MPI_STUB_OBJECTS_H
#define UCG_MPI_STUB_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* It calls nothing, since sanitizers and allocators call dlsym before they work. */
static inline bool ucg_is_mpi_name(const char* name) {
  if (*name == 'P') ++name;
  return name[0] == 'M' && name[1] == 'P' && name[2] == 'I' && name[3] == '_';
}

typedef void* ucg_dlsym_t(void* handle, const char* name);
ucg_dlsym_t* ucg_real_dlsym(void);

/* Null if the address is in none. */
struct link_map* ucg_object_at(const void* address);
struct link_map* ucg_stub_object(void);

/* A handle that keeps it loaded. */
void* ucg_open_object(const struct link_map* object);

/* In the order of loading; false past the last. Unlike a callback of dl_iterate_phdr, the caller
 * holds no lock of the loader's, and so may call it. */
bool ucg_nth_object(size_t index, struct dl_phdr_info* object);

/* Null unless this very file defines the symbol. */
void* ucg_own_symbol(const char* path, const char* name);

/* In the first object that was loaded after this one, in whatever scope, or null. */
void* ucg_symbol_after(const struct link_map* object, const char* name);

/* What one of the stub's symbols hides, or null. */
void* ucg_hidden_symbol(const char* name);

#endif
