/* The names of UCG's collectives, element types and reduction operations. */
#ifndef UCG_TYPES_H
#define UCG_TYPES_H

/* Each means what the MPI collective of the same name means. */
typedef enum {
  UCG_BARRIER,
  UCG_BCAST,
  UCG_ALLREDUCE,
  UCG_REDUCE,
  UCG_ALLGATHER,
  UCG_ALLGATHERV,
  UCG_ALLTOALL,
  UCG_ALLTOALLV,
  UCG_ALLTOALLW, /* Alltoallv under its own name, for callers that have flattened their types */
  UCG_GATHER,
  UCG_GATHERV,
  UCG_SCATTER,
  UCG_SCATTERV,
  UCG_REDUCE_SCATTER,
  UCG_REDUCE_SCATTER_BLOCK,
  UCG_SCAN,
  UCG_EXSCAN,
  UCG_COLLECTIVE_LAST
} ucg_collective_t;

/* Elements lie one after another with no gaps. The built-in operations need no alignment. */
typedef enum {
  UCG_TYPE_UINT8,
  UCG_TYPE_UINT16,
  UCG_TYPE_UINT32,
  UCG_TYPE_UINT64,
  UCG_TYPE_INT8,
  UCG_TYPE_INT16,
  UCG_TYPE_INT32,
  UCG_TYPE_INT64,
  UCG_TYPE_FLOAT,
  UCG_TYPE_DOUBLE,
  UCG_TYPE_LONG_DOUBLE,
  UCG_TYPE_FLOAT_COMPLEX,
  UCG_TYPE_DOUBLE_COMPLEX,
  UCG_TYPE_LONG_DOUBLE_COMPLEX,
  /* For MINLOC and MAXLOC: a value and then an index, packed, so DOUBLE_INT32 takes 12 bytes. */
  UCG_TYPE_INT16_INT32,
  UCG_TYPE_INT32_INT32,
  UCG_TYPE_INT64_INT32,
  UCG_TYPE_FLOAT_INT32,
  UCG_TYPE_DOUBLE_INT32,
  UCG_TYPE_LONG_DOUBLE_INT32,
  UCG_TYPE_FLOAT_FLOAT,
  UCG_TYPE_DOUBLE_DOUBLE,
  UCG_TYPE_OPAQUE, /* `type_size` bytes, which only UCG_OP_USER can combine */
  /* IEEE binary16, and the upper half of a float. Every NaN that they give is the same quiet one.
   */
  UCG_TYPE_FLOAT16,
  UCG_TYPE_BFLOAT16,
  UCG_TYPE_BOOL, /* one byte. SUM and MAX are a logical OR, and PROD and MIN a logical AND */
  UCG_TYPE_LAST
} ucg_type_t;

/* Integers wrap. MIN and MAX give a NaN if either operand is one, and put -0 below +0. */
typedef enum {
  UCG_OP_SUM,
  UCG_OP_PROD,
  UCG_OP_MIN,
  UCG_OP_MAX,
  UCG_OP_LAND,
  UCG_OP_LOR,
  UCG_OP_LXOR,
  UCG_OP_BAND,
  UCG_OP_BOR,
  UCG_OP_BXOR,
  UCG_OP_MINLOC,
  UCG_OP_MAXLOC,
  UCG_OP_USER,
  UCG_OP_AVG, /* the sum, divided by the number of members. Not for integers, nor in a scan */
  UCG_OP_LAST
} ucg_op_t;

#endif
