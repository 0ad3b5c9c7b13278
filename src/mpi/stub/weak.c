#include "mpi/stub/weak.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mpi/stub/objects.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF's addresses are numbers */

static const ElfW(Phdr) * segment_of(const struct dl_phdr_info* object, ElfW(Word) type) {
  for (int i = 0; i < object->dlpi_phnum; ++i)
    if (object->dlpi_phdr[i].p_type == type) return &object->dlpi_phdr[i];
  return NULL;
}

/* 0 if there is no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info* object, ElfW(Sxword) tag) {
  const ElfW(Phdr)* segment = segment_of(object, PT_DYNAMIC);
  if (segment == NULL) return 0;
  const ElfW(Dyn)* entry = (const void*)(object->dlpi_addr + segment->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader leaves the offsets of a read-only section as they are. */
static const void* dynamic_address(const struct dl_phdr_info* object, ElfW(Sxword) tag) {
  const uintptr_t value = dynamic_value(object, tag);
  return (const void*)(value < object->dlpi_addr ? object->dlpi_addr + value : value);
}

static bool exists_without_stub(const struct dl_phdr_info* object, const char* name) {
  if (ucg_real_dlsym()(RTLD_NEXT, name) != NULL) return true;
  void* handle = dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL) return true;
  const void* found = ucg_real_dlsym()(handle, name);
  dlclose(handle);
  return found != NULL && ucg_object_at(found) != ucg_stub_object();
}

static void clear(const struct dl_phdr_info* object, void** reference) {
  const uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
  const uintptr_t page = (uintptr_t)reference / size * size;
  const ElfW(Phdr)* relro = segment_of(object, PT_GNU_RELRO);
  const uintptr_t start = relro != NULL ? object->dlpi_addr + relro->p_vaddr : 0;
  const bool is_protected =
      relro != NULL && page >= start / size * size && page < (start + relro->p_memsz) / size * size;
  if (is_protected && mprotect((void*)page, size, PROT_READ | PROT_WRITE) != 0) return;
  *reference = NULL;
  if (is_protected) mprotect((void*)page, size, PROT_READ);
}

static void clear_in(const struct dl_phdr_info* object) {
  const ElfW(Rela)* relocations = dynamic_address(object, DT_RELA);
  const ElfW(Sym)* symbols = dynamic_address(object, DT_SYMTAB);
  const char* names = dynamic_address(object, DT_STRTAB);
  const size_t count = dynamic_value(object, DT_RELASZ) / sizeof *relocations;
  /* The first ones have no symbol. */
  for (size_t i = dynamic_value(object, DT_RELACOUNT); i < count; ++i) {
    const ElfW(Sym)* symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    const char* name = names + symbol->st_name;
    void** reference = (void**)(object->dlpi_addr + relocations[i].r_offset);
    if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
        ucg_is_mpi_name(name) && ucg_object_at(*reference) == ucg_stub_object() &&
        !exists_without_stub(object, name))
      clear(object, reference);
  }
}

/* NOLINTEND(performance-no-int-to-ptr) */

void ucg_clear_weak_references(void) {
  static _Atomic unsigned long long loads_seen;
  struct dl_phdr_info object;
  if (!ucg_nth_object(0, &object)) return;
  const unsigned long long loads = object.dlpi_adds;
  const unsigned long long fresh = loads - loads_seen;
  if (fresh == 0) return;
  const int error = errno;
  /* New objects come last. */
  const unsigned long long all = loads - object.dlpi_subs;
  for (size_t index = all > fresh ? all - fresh : 0; ucg_nth_object(index, &object); ++index)
    clear_in(&object);
  loads_seen = loads;
  dlerror();
  errno = error;
}

static __attribute__((constructor)) void clear_at_start(void) { ucg_clear_weak_references(); }
