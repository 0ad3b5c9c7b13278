/* Looks its functions up in the MPI library that it is given, as Julia's binding does. */
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

static void* library;

#define CALL(function) ((__typeof__(&(function)))dlsym(library, #function))
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(Type, object) ((Type)dlsym(library, #object))
#endif

int main(int argc, char** argv) {
  library = dlopen(argv[argc - 1], RTLD_LAZY | RTLD_GLOBAL);
  if (library == NULL) return 2;
  MPI_Comm copy = MPI_COMM_NULL;
  int size = 0;
  int one = 1;
  int sum = 0;
  CALL(MPI_Init)(&argc, &argv);
  CALL(MPI_Comm_dup)(MPI_COMM_WORLD, &copy);
  CALL(MPI_Comm_size)(copy, &size);
  CALL(MPI_Allreduce)(&one, &sum, 1, MPI_INT, MPI_SUM, copy);
  CALL(MPI_Comm_free)(&copy);
  CALL(MPI_Finalize)();
  return sum != size;
}
