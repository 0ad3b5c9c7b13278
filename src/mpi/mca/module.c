/* The component's part of one communicator: its entry points, its fallbacks and its hints. */
#include <ompi/communicator/communicator.h>
#include <ompi/datatype/ompi_datatype.h>
#include <ompi/mca/coll/coll.h>
#include <stdatomic.h>
#include <string.h>

#include "mpi/mca/shim.h"

typedef struct {
  mca_coll_base_module_t super;
  MPI_Comm comm;
  ucg_mca_attachment_h attachment;
  unsigned calls; /* until it subscribes to all hints */
  unsigned hint_changes_seen;
  ucg_mca_fallback_t fallbacks[UCG_MCA_FORMS][UCG_ALL_COLLECTIVES_LAST];
  /* The few modules that those belong to. */
  ucg_mca_module_h held[UCG_MCA_FORMS * UCG_ALL_COLLECTIVES_LAST];
  int held_count;
} ucg_mca_module_t;

#define HINT_KEY(Name, name, signature, collective) \
  {"ucg_" #name "_algorithm", sizeof("ucg_" #name "_algorithm") - 1},
static const struct {
  const char* text;
  size_t length;
} hint_keys[] = {UCG_COLLECTIVES(HINT_KEY)};

/* Of any communicator. It starts at 1, so that a new module reads its hints. */
static atomic_uint hint_changes = 1;
static opal_list_t* hint_subscribers;

/* NOLINTNEXTLINE(readability-non-const-parameter): Open MPI's signature */
static char* on_hint(opal_infosubscriber_t* comm, char* key, char* value) {
  (void)comm;
  (void)key;
  ++hint_changes;
  return value;
}

static opal_list_t* make_subscribers(void) {
  static opal_infosubscriber_t owner;
  char key[] = "ucg";
  void* subscribers = NULL;
  OBJ_CONSTRUCT(&owner, opal_infosubscriber_t);
  opal_infosubscribe_subscribe(&owner, key, key, on_hint);
  opal_hash_table_get_value_ptr(&owner.s_subscriber_table, key, strlen(key), &subscribers);
  return subscribers;
}

/* MPI_Comm_set_info keeps a key that has no subscriber only under a prefix, and only if it is then
 * short enough. opal_infosubscribe_subscribe refuses our longer keys, so all keys of all
 * communicators share one list. */
static void subscribe(MPI_Comm comm, bool long_keys) {
  const size_t too_long = OPAL_MAX_INFO_KEY - strlen(OPAL_INFO_SAVE_PREFIX);
  if (hint_subscribers == NULL) hint_subscribers = make_subscribers(); /* inside MPI_Init */
  for (size_t i = 0; i < sizeof hint_keys / sizeof *hint_keys; ++i) {
    if ((hint_keys[i].length >= too_long) != long_keys) continue;
    OBJ_RETAIN(hint_subscribers);
    opal_hash_table_set_value_ptr(&comm->super.s_subscriber_table, hint_keys[i].text,
                                  hint_keys[i].length, hint_subscribers);
  }
}

static void take_hints(ucg_mca_module_t* module, const char* prefix) {
  opal_info_t* info = module->comm->super.s_info;
  if (info == NULL) return;
  opal_info_entry_t* entry = NULL;
  OPAL_LIST_FOREACH(entry, &info->super, opal_info_entry_t) {
    const char* key = entry->ie_key + strlen(prefix);
    if (strncmp(entry->ie_key, prefix, strlen(prefix)) == 0 &&
        strncmp(key, "ucg_", strlen("ucg_")) == 0)
      ucg_mca_take_hint(module->attachment, key, entry->ie_value);
  }
}

/* Subscribing would add a quarter to MPI_Comm_dup, so a young communicator looks at every call. */
static __attribute__((noinline)) void read_hints(ucg_mca_module_t* module) {
  enum { YOUNG_CALLS = 16 };
  if (module->calls == YOUNG_CALLS - 1) subscribe(module->comm, false);
  if (module->calls < YOUNG_CALLS) ++module->calls;
  if (module->calls == YOUNG_CALLS) module->hint_changes_seen = hint_changes;
  take_hints(module, "");
  take_hints(module, OPAL_INFO_SAVE_PREFIX);
}

ucg_mca_attachment_h ucg_mca_enter(ucg_mca_module_h base) {
  ucg_mca_module_t* module = (ucg_mca_module_t*)base;
  if (atomic_load_explicit(&hint_changes, memory_order_relaxed) != module->hint_changes_seen)
    read_hints(module);
  return module->attachment;
}

ucg_mca_fallback_t ucg_mca_fallback(ucg_mca_module_h module, int form, int collective) {
  return ((ucg_mca_module_t*)module)->fallbacks[form][collective];
}

/* Components are enabled from the lowest priority up. Where none is below us, we stay out. */
static bool take_fallback(ucg_mca_module_t* module, ucg_mca_fallback_t* fallback,
                          ucg_mca_fallback_t below) {
  if (below.function == NULL || below.module == NULL) return false;
  *fallback = below;
  for (int i = module->held_count; i-- > 0;)
    if (module->held[i] == below.module) return true;
  OBJ_RETAIN(below.module);
  module->held[module->held_count++] = below.module;
  return true;
}

#define TAKE_OVER(form, name, collective)                                           \
  if (take_fallback(module, &module->fallbacks[form][collective],                   \
                    (ucg_mca_fallback_t){(void (*)(void))comm->c_coll->coll_##name, \
                                         comm->c_coll->coll_##name##_module}))      \
    base->coll_##name = ucg_mca_##name;
#define TAKE_OVER_FORMS(Name, name, signature, collective) \
  TAKE_OVER(UCG_MCA_BLOCKING, name, collective)            \
  TAKE_OVER(UCG_MCA_NONBLOCKING, i##name, collective)      \
  TAKE_OVER(UCG_MCA_PERSISTENT, name##_init, collective)

static int enable(mca_coll_base_module_t* base, MPI_Comm comm) {
  ucg_mca_module_t* module = (ucg_mca_module_t*)base;
  const bool is_inter = OMPI_COMM_IS_INTER(comm);
  if (!is_inter && !ucg_mca_is_all_on_ucg(comm)) return OMPI_ERR_NOT_SUPPORTED;
  module->comm = comm;
  module->attachment = ucg_mca_attach(
      (ucg_mca_comm_t){comm, ucg_mca_processes(comm), ompi_comm_get_cid(comm), is_inter,
                       !is_inter && comm->c_local_group == MPI_COMM_WORLD->c_local_group});
  UCG_COLLECTIVES(TAKE_OVER_FORMS)
  UCG_NEIGHBOR_COLLECTIVES(TAKE_OVER_FORMS)
  subscribe(comm, true);
  return OMPI_SUCCESS;
}

static void construct(ucg_mca_module_t* module) {
  module->comm = NULL;
  module->attachment = NULL;
  module->calls = module->hint_changes_seen = 0;
  module->held_count = 0;
  module->super.coll_module_enable = enable;
}

static void destruct(ucg_mca_module_t* module) {
  ucg_mca_detach(module->attachment);
  for (int i = 0; i < module->held_count; ++i) ucg_mca_release(module->held[i]);
  /* This comes after MPI_Finalize's fence, and while the PML still works. */
  if (module->comm == MPI_COMM_WORLD) ucg_mca_shut_down();
}

static OBJ_CLASS_INSTANCE(ucg_mca_module_t, mca_coll_base_module_t, construct, destruct);

ucg_mca_module_h ucg_mca_new_module(void) { return (ucg_mca_module_h)OBJ_NEW(ucg_mca_module_t); }

bool ucg_mca_has_envelope(MPI_Datatype type) {
  return type->args != NULL || ompi_datatype_is_predefined(type);
}

void ucg_mca_retain(void* object) { OBJ_RETAIN(object); }

void ucg_mca_release(void* object) { OBJ_RELEASE(object); }
