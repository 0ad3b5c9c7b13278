/* Loaded under the name of SHARP's library, which is all that UCG looks for. */
__attribute__((visibility("default"))) int sharp_coll_init(void) { return -1; }
