/* Symbols and the loaded objects that define them, as they would be found without the stub. */
#ifndef UCG_MPI_STUB_OBJECTS_H
#define UCG_MPI_STUB_OBJECTS_H

#include <link.h>

typedef void* ucg_dlsym_t(void* handle, const char* name);
ucg_dlsym_t* ucg_real_dlsym(void);

/* Null if the address is in none. */
struct link_map* ucg_object_at(const void* address);
struct link_map* ucg_stub_object(void);

/* A handle that keeps it loaded. */
void* ucg_open_object(const struct link_map* object);

/* Null unless this very object defines the symbol. */
void* ucg_own_symbol(const struct link_map* object, const char* name);

/* In the first object that was loaded after this one, in whatever scope, or null. */
void* ucg_symbol_after(const struct link_map* object, const char* name);

/* What one of the stub's symbols hides, or null. */
void* ucg_hidden_symbol(const char* name);

#endif
