/* The values of MPI's constants in MPICH's ABI, Open MPI's and the standard one, in this order.
 * A test compares them with each MPI's own header. */
#ifndef UCG_MPI_ABI_CONSTANTS_H
#define UCG_MPI_ABI_CONSTANTS_H

/* clang-format off */
/* Open MPI's handle is the address of the object with this name. */
#define UCG_MPI_HANDLES(X)                                                                        \
  X(MPI_Comm, MPI_COMM_NULL, 0x04000000, "ompi_mpi_comm_null", 0x100)                             \
  X(MPI_Comm, MPI_COMM_SELF, 0x44000001, "ompi_mpi_comm_self", 0x102)                             \
  X(MPI_Comm, MPI_COMM_WORLD, 0x44000000, "ompi_mpi_comm_world", 0x101)                           \
  X(MPI_Errhandler, MPI_ERRORS_RETURN, 0x54000001, "ompi_mpi_errors_return", 0x143)               \
  X(MPI_Group, MPI_GROUP_NULL, 0x08000000, "ompi_mpi_group_null", 0x108)                          \
  X(MPI_Info, MPI_INFO_NULL, 0x1c000000, "ompi_mpi_info_null", 0x130)                             \
  X(MPI_Request, MPI_REQUEST_NULL, 0x2c000000, "ompi_request_null", 0x180)                        \
  X(MPI_Session, MPI_SESSION_NULL, 0x38000000, "ompi_mpi_instance_null", 0x120)                   \
  X(MPI_Win, MPI_WIN_NULL, 0x20000000, "ompi_mpi_win_null", 0x110)                                \
  X(MPI_Op, MPI_BAND, 0x58000006, "ompi_mpi_op_band", 0x28)                                       \
  X(MPI_Op, MPI_BOR, 0x58000008, "ompi_mpi_op_bor", 0x29)                                         \
  X(MPI_Op, MPI_BXOR, 0x5800000a, "ompi_mpi_op_bxor", 0x2a)                                       \
  X(MPI_Op, MPI_LAND, 0x58000005, "ompi_mpi_op_land", 0x30)                                       \
  X(MPI_Op, MPI_LOR, 0x58000007, "ompi_mpi_op_lor", 0x31)                                         \
  X(MPI_Op, MPI_LXOR, 0x58000009, "ompi_mpi_op_lxor", 0x32)                                       \
  X(MPI_Op, MPI_MAX, 0x58000001, "ompi_mpi_op_max", 0x23)                                         \
  X(MPI_Op, MPI_MAXLOC, 0x5800000c, "ompi_mpi_op_maxloc", 0x39)                                   \
  X(MPI_Op, MPI_MIN, 0x58000002, "ompi_mpi_op_min", 0x22)                                         \
  X(MPI_Op, MPI_MINLOC, 0x5800000b, "ompi_mpi_op_minloc", 0x38)                                   \
  X(MPI_Op, MPI_NO_OP, 0x5800000e, "ompi_mpi_op_no_op", 0x3d)                                     \
  X(MPI_Op, MPI_OP_NULL, 0x18000000, "ompi_mpi_op_null", 0x20)                                    \
  X(MPI_Op, MPI_PROD, 0x58000004, "ompi_mpi_op_prod", 0x24)                                       \
  X(MPI_Op, MPI_REPLACE, 0x5800000d, "ompi_mpi_op_replace", 0x3c)                                 \
  X(MPI_Op, MPI_SUM, 0x58000003, "ompi_mpi_op_sum", 0x21)                                         \
  X(MPI_Datatype, MPI_2DOUBLE_PRECISION, 0x4c001023, "ompi_mpi_2dblprec", 0x231)                  \
  X(MPI_Datatype, MPI_2INT, 0x4c000816, "ompi_mpi_2int", 0x22b)                                   \
  X(MPI_Datatype, MPI_2INTEGER, 0x4c000820, "ompi_mpi_2integer", 0x232)                           \
  X(MPI_Datatype, MPI_2REAL, 0x4c000821, "ompi_mpi_2real", 0x230)                                 \
  X(MPI_Datatype, MPI_AINT, 0x4c000843, "ompi_mpi_aint", 0x201)                                   \
  X(MPI_Datatype, MPI_BYTE, 0x4c00010d, "ompi_mpi_byte", 0x247)                                   \
  X(MPI_Datatype, MPI_CHAR, 0x4c000101, "ompi_mpi_char", 0x243)                                   \
  X(MPI_Datatype, MPI_CHARACTER, 0x4c00011a, "ompi_mpi_character", 0x21e)                         \
  X(MPI_Datatype, MPI_COMPLEX, 0x4c00081e, "ompi_mpi_cplex", 0x21b)                               \
  X(MPI_Datatype, MPI_COMPLEX16, 0x4c00102a, "ompi_mpi_complex16", 0x2e3)                         \
  X(MPI_Datatype, MPI_COMPLEX8, 0x4c000828, "ompi_mpi_complex8", 0x2db)                           \
  X(MPI_Datatype, MPI_COUNT, 0x4c000845, "ompi_mpi_count", 0x202)                                 \
  X(MPI_Datatype, MPI_CXX_BOOL, 0x4c000133, "ompi_mpi_cxx_bool", 0x239)                           \
  X(MPI_Datatype, MPI_CXX_DOUBLE_COMPLEX, 0x4c001035, "ompi_mpi_cxx_dblcplex", 0x217)             \
  X(MPI_Datatype, MPI_CXX_FLOAT_COMPLEX, 0x4c000834, "ompi_mpi_cxx_cplex", 0x213)                 \
  X(MPI_Datatype, MPI_CXX_LONG_DOUBLE_COMPLEX, 0x4c002036, "ompi_mpi_cxx_ldblcplex", 0x225)       \
  X(MPI_Datatype, MPI_C_BOOL, 0x4c00013f, "ompi_mpi_c_bool", 0x238)                               \
  X(MPI_Datatype, MPI_C_DOUBLE_COMPLEX, 0x4c001041, "ompi_mpi_c_double_complex", 0x216)           \
  X(MPI_Datatype, MPI_C_FLOAT_COMPLEX, 0x4c000840, "ompi_mpi_c_float_complex", 0x212)             \
  X(MPI_Datatype, MPI_C_LONG_DOUBLE_COMPLEX, 0x4c002042, "ompi_mpi_c_long_double_complex", 0x224) \
  X(MPI_Datatype, MPI_DATATYPE_NULL, 0x0c000000, "ompi_mpi_datatype_null", 0x200)                 \
  X(MPI_Datatype, MPI_DOUBLE, 0x4c00080b, "ompi_mpi_double", 0x214)                               \
  X(MPI_Datatype, MPI_DOUBLE_COMPLEX, 0x4c001022, "ompi_mpi_dblcplex", 0x21d)                     \
  X(MPI_Datatype, MPI_DOUBLE_INT, 0x8c000001, "ompi_mpi_double_int", 0x229)                       \
  X(MPI_Datatype, MPI_DOUBLE_PRECISION, 0x4c00081f, "ompi_mpi_dblprec", 0x21c)                    \
  X(MPI_Datatype, MPI_FLOAT, 0x4c00040a, "ompi_mpi_float", 0x210)                                 \
  X(MPI_Datatype, MPI_FLOAT_INT, 0x8c000000, "ompi_mpi_float_int", 0x228)                         \
  X(MPI_Datatype, MPI_INT, 0x4c000405, "ompi_mpi_int", 0x209)                                     \
  X(MPI_Datatype, MPI_INT16_T, 0x4c000238, "ompi_mpi_int16_t", 0x248)                             \
  X(MPI_Datatype, MPI_INT32_T, 0x4c000439, "ompi_mpi_int32_t", 0x250)                             \
  X(MPI_Datatype, MPI_INT64_T, 0x4c00083a, "ompi_mpi_int64_t", 0x258)                             \
  X(MPI_Datatype, MPI_INT8_T, 0x4c000137, "ompi_mpi_int8_t", 0x240)                               \
  X(MPI_Datatype, MPI_INTEGER, 0x4c00041b, "ompi_mpi_integer", 0x219)                             \
  X(MPI_Datatype, MPI_INTEGER1, 0x4c00012d, "ompi_mpi_integer1", 0x2c1)                           \
  X(MPI_Datatype, MPI_INTEGER2, 0x4c00022f, "ompi_mpi_integer2", 0x2c9)                           \
  X(MPI_Datatype, MPI_INTEGER4, 0x4c000430, "ompi_mpi_integer4", 0x2d1)                           \
  X(MPI_Datatype, MPI_INTEGER8, 0x4c000831, "ompi_mpi_integer8", 0x2d9)                           \
  X(MPI_Datatype, MPI_LOGICAL, 0x4c00041d, "ompi_mpi_logical", 0x218)                             \
  X(MPI_Datatype, MPI_LONG, 0x4c000807, "ompi_mpi_long", 0x20a)                                   \
  X(MPI_Datatype, MPI_LONG_DOUBLE, 0x4c00100c, "ompi_mpi_long_double", 0x220)                     \
  X(MPI_Datatype, MPI_LONG_DOUBLE_INT, 0x8c000004, "ompi_mpi_longdbl_int", 0x22d)                 \
  X(MPI_Datatype, MPI_LONG_INT, 0x8c000002, "ompi_mpi_long_int", 0x22a)                           \
  X(MPI_Datatype, MPI_LONG_LONG, 0x4c000809, "ompi_mpi_long_long_int", 0x20b)                     \
  X(MPI_Datatype, MPI_OFFSET, 0x4c000844, "ompi_mpi_offset", 0x203)                               \
  X(MPI_Datatype, MPI_PACKED, 0x4c00010f, "ompi_mpi_packed", 0x207)                               \
  X(MPI_Datatype, MPI_REAL, 0x4c00041c, "ompi_mpi_real", 0x21a)                                   \
  X(MPI_Datatype, MPI_REAL4, 0x4c000427, "ompi_mpi_real4", 0x2d2)                                 \
  X(MPI_Datatype, MPI_REAL8, 0x4c000829, "ompi_mpi_real8", 0x2da)                                 \
  X(MPI_Datatype, MPI_SHORT, 0x4c000203, "ompi_mpi_short", 0x208)                                 \
  X(MPI_Datatype, MPI_SHORT_INT, 0x8c000003, "ompi_mpi_short_int", 0x22c)                         \
  X(MPI_Datatype, MPI_SIGNED_CHAR, 0x4c000118, "ompi_mpi_signed_char", 0x244)                     \
  X(MPI_Datatype, MPI_UINT16_T, 0x4c00023c, "ompi_mpi_uint16_t", 0x249)                           \
  X(MPI_Datatype, MPI_UINT32_T, 0x4c00043d, "ompi_mpi_uint32_t", 0x251)                           \
  X(MPI_Datatype, MPI_UINT64_T, 0x4c00083e, "ompi_mpi_uint64_t", 0x259)                           \
  X(MPI_Datatype, MPI_UINT8_T, 0x4c00013b, "ompi_mpi_uint8_t", 0x241)                             \
  X(MPI_Datatype, MPI_UNSIGNED, 0x4c000406, "ompi_mpi_unsigned", 0x20d)                           \
  X(MPI_Datatype, MPI_UNSIGNED_CHAR, 0x4c000102, "ompi_mpi_unsigned_char", 0x245)                 \
  X(MPI_Datatype, MPI_UNSIGNED_LONG, 0x4c000808, "ompi_mpi_unsigned_long", 0x20e)                 \
  X(MPI_Datatype, MPI_UNSIGNED_LONG_LONG, 0x4c000819, "ompi_mpi_unsigned_long_long", 0x20f)       \
  X(MPI_Datatype, MPI_UNSIGNED_SHORT, 0x4c000204, "ompi_mpi_unsigned_short", 0x20c)               \
  X(MPI_Datatype, MPI_WCHAR, 0x4c00040e, "ompi_mpi_wchar", 0x23c)

#define UCG_MPI_INTEGERS(X)                    \
  X(MPI_ANY_SOURCE, -2, -1, -1)                \
  X(MPI_ANY_TAG, -1, -1, -2)                   \
  X(MPI_CART, 2, 1, 211)                       \
  X(MPI_COMBINER_CONTIGUOUS, 3, 2, 103)        \
  X(MPI_COMBINER_DARRAY, 14, 13, 112)          \
  X(MPI_COMBINER_DUP, 2, 1, 102)               \
  X(MPI_COMBINER_F90_COMPLEX, 16, 15, 114)     \
  X(MPI_COMBINER_F90_INTEGER, 17, 16, 115)     \
  X(MPI_COMBINER_F90_REAL, 15, 14, 113)        \
  X(MPI_COMBINER_HINDEXED, 9, 8, 107)          \
  X(MPI_COMBINER_HINDEXED_BLOCK, 19, 18, 109)  \
  X(MPI_COMBINER_HVECTOR, 6, 5, 105)           \
  X(MPI_COMBINER_INDEXED, 7, 6, 106)           \
  X(MPI_COMBINER_INDEXED_BLOCK, 10, 9, 108)    \
  X(MPI_COMBINER_RESIZED, 18, 17, 116)         \
  X(MPI_COMBINER_STRUCT, 12, 11, 110)          \
  X(MPI_COMBINER_SUBARRAY, 13, 12, 111)        \
  X(MPI_COMBINER_VECTOR, 4, 3, 104)            \
  X(MPI_DISTRIBUTE_BLOCK, 121, 0, 17)          \
  X(MPI_DISTRIBUTE_DFLT_DARG, -49767, -1, 19)  \
  X(MPI_DISTRIBUTE_NONE, 123, 2, 16)           \
  X(MPI_DIST_GRAPH, 3, 3, 213)                 \
  X(MPI_COMM_TYPE_SHARED, 1, 0, 221)           \
  X(MPI_ERR_ARG, 12, 13, 13)                   \
  X(MPI_ERR_BUFFER, 1, 1, 1)                   \
  X(MPI_ERR_COUNT, 2, 2, 2)                    \
  X(MPI_ERR_INTERN, 16, 17, 17)                \
  X(MPI_ERR_NO_MEM, 34, 39, 39)                \
  X(MPI_ERR_OP, 9, 10, 10)                     \
  X(MPI_ERR_OTHER, 15, 16, 16)                 \
  X(MPI_ERR_REQUEST, 19, 7, 7)                 \
  X(MPI_ERR_ROOT, 7, 8, 8)                     \
  X(MPI_ERR_TRUNCATE, 14, 15, 15)              \
  X(MPI_ERR_TYPE, 3, 3, 3)                     \
  X(MPI_ERR_UNSUPPORTED_OPERATION, 44, 52, 55) \
  X(MPI_GRAPH, 1, 2, 212)                      \
  X(MPI_KEYVAL_INVALID, 0x24000000, -1, 0)     \
  X(MPI_MAX_ERROR_STRING, 512, 256, 512)       \
  X(MPI_MAX_INFO_VAL, 1024, 256, 1024)         \
  X(MPI_MAX_OBJECT_NAME, 128, 64, 128)         \
  X(MPI_ORDER_C, 56, 0, 12)                    \
  X(MPI_PROC_NULL, -1, -2, -3)                 \
  X(MPI_ROOT, -3, -4, -4)                      \
  X(MPI_SUCCESS, 0, 0, 0)                      \
  X(MPI_THREAD_MULTIPLE, 3, 3, 4096)           \
  X(MPI_THREAD_SINGLE, 0, 0, 0)                \
  X(MPI_UNDEFINED, -32766, -32766, -32766)

#define UCG_MPI_ADDRESSES(X)     \
  X(void*, MPI_BOTTOM, 0, 0, 0)    \
  X(void*, MPI_IN_PLACE, -1, 1, 1) \
  X(MPI_Status*, MPI_STATUS_IGNORE, 1, 0, 0)
/* clang-format on */

#endif
