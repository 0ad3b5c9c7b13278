// Keeps plug-ins loaded until exit, so that a sanitizer can say which of them leaked.

extern "C" [[gnu::visibility("default")]] int dlclose(void* /*library*/) { return 0; }
