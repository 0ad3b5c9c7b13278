/* Open MPI's op.h includes this header, which Debian does not ship. */
#define OMPI_INT_2_FINT(value) (value)
