<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='abi_ucg_algorithm_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_allgather_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_blocks_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_claim_settings' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_flags' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_params_field' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_params_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_start' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_collective_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_component_call_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_component_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_flags' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_has_device_memory' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_is_device_memory' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_params_field' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_params_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_progress' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_context_record_host_call' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_flags' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_last_algorithm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_params_field' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_params_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_group_set_algorithm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_op_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_request_free' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_request_start' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_request_test' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_request_wait' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_team_params_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_type_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_user_op_t' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='abi_ucg_version_string' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
  </elf-variable-symbols>
  <abi-instr address-size='64' path='api.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d' />
    <enum-decl name='ucg_collective_flags' id='1ef0216e'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_COLLECTIVE_FLAG_IN_PLACE' value='1' />
    </enum-decl>
    <enum-decl name='ucg_collective_params_field' id='1f7e738a'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_FLAGS' value='1' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_DATA' value='2' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_TYPE_SIZE' value='4' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_ROOT' value='8' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_OP' value='16' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_USER_OP' value='32' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_SEND_BLOCKS' value='64' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_RECV_BLOCKS' value='128' />
      <enumerator name='UCG_COLLECTIVE_PARAM_FIELD_DONE' value='256' />
    </enum-decl>
    <enum-decl name='ucg_collective_t' naming-typedef-id='12c4aaa5' id='60383019'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_BARRIER' value='0' />
      <enumerator name='UCG_BCAST' value='1' />
      <enumerator name='UCG_ALLREDUCE' value='2' />
      <enumerator name='UCG_REDUCE' value='3' />
      <enumerator name='UCG_ALLGATHER' value='4' />
      <enumerator name='UCG_ALLGATHERV' value='5' />
      <enumerator name='UCG_ALLTOALL' value='6' />
      <enumerator name='UCG_ALLTOALLV' value='7' />
      <enumerator name='UCG_ALLTOALLW' value='8' />
      <enumerator name='UCG_GATHER' value='9' />
      <enumerator name='UCG_GATHERV' value='10' />
      <enumerator name='UCG_SCATTER' value='11' />
      <enumerator name='UCG_SCATTERV' value='12' />
      <enumerator name='UCG_REDUCE_SCATTER' value='13' />
      <enumerator name='UCG_REDUCE_SCATTER_BLOCK' value='14' />
      <enumerator name='UCG_SCAN' value='15' />
      <enumerator name='UCG_EXSCAN' value='16' />
      </enum-decl>
    <enum-decl name='ucg_context_flags' id='97ef0001'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_CONTEXT_FLAG_THREADS' value='1' />
      <enumerator name='UCG_CONTEXT_FLAG_DETECT_FAILURES' value='2' />
    </enum-decl>
    <enum-decl name='ucg_context_params_field' id='a9b5d6d3'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_CONTEXT_PARAM_FIELD_FLAGS' value='1' />
      <enumerator name='UCG_CONTEXT_PARAM_FIELD_LAUNCHER' value='2' />
      <enumerator name='UCG_CONTEXT_PARAM_FIELD_IDLE' value='4' />
    </enum-decl>
    <enum-decl name='ucg_group_flags' id='87d58129'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_GROUP_FLAG_SINGLE_ALLGATHER' value='1' />
    </enum-decl>
    <enum-decl name='ucg_group_params_field' id='8c793b7b'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_GROUP_PARAM_FIELD_FLAGS' value='1' />
      <enumerator name='UCG_GROUP_PARAM_FIELD_NAME' value='2' />
      <enumerator name='UCG_GROUP_PARAM_FIELD_READY' value='4' />
      <enumerator name='UCG_GROUP_PARAM_FIELD_ALGORITHMS' value='8' />
    </enum-decl>
    <enum-decl name='ucg_op_t' naming-typedef-id='4df6d9ea' id='c041205e'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_OP_SUM' value='0' />
      <enumerator name='UCG_OP_PROD' value='1' />
      <enumerator name='UCG_OP_MIN' value='2' />
      <enumerator name='UCG_OP_MAX' value='3' />
      <enumerator name='UCG_OP_LAND' value='4' />
      <enumerator name='UCG_OP_LOR' value='5' />
      <enumerator name='UCG_OP_LXOR' value='6' />
      <enumerator name='UCG_OP_BAND' value='7' />
      <enumerator name='UCG_OP_BOR' value='8' />
      <enumerator name='UCG_OP_BXOR' value='9' />
      <enumerator name='UCG_OP_MINLOC' value='10' />
      <enumerator name='UCG_OP_MAXLOC' value='11' />
      <enumerator name='UCG_OP_USER' value='12' />
      </enum-decl>
    <enum-decl name='ucg_type_t' naming-typedef-id='0087b42d' id='1dba2549'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='UCG_TYPE_UINT8' value='0' />
      <enumerator name='UCG_TYPE_UINT16' value='1' />
      <enumerator name='UCG_TYPE_UINT32' value='2' />
      <enumerator name='UCG_TYPE_UINT64' value='3' />
      <enumerator name='UCG_TYPE_INT8' value='4' />
      <enumerator name='UCG_TYPE_INT16' value='5' />
      <enumerator name='UCG_TYPE_INT32' value='6' />
      <enumerator name='UCG_TYPE_INT64' value='7' />
      <enumerator name='UCG_TYPE_FLOAT' value='8' />
      <enumerator name='UCG_TYPE_DOUBLE' value='9' />
      <enumerator name='UCG_TYPE_LONG_DOUBLE' value='10' />
      <enumerator name='UCG_TYPE_FLOAT_COMPLEX' value='11' />
      <enumerator name='UCG_TYPE_DOUBLE_COMPLEX' value='12' />
      <enumerator name='UCG_TYPE_LONG_DOUBLE_COMPLEX' value='13' />
      <enumerator name='UCG_TYPE_INT16_INT32' value='14' />
      <enumerator name='UCG_TYPE_INT32_INT32' value='15' />
      <enumerator name='UCG_TYPE_INT64_INT32' value='16' />
      <enumerator name='UCG_TYPE_FLOAT_INT32' value='17' />
      <enumerator name='UCG_TYPE_DOUBLE_INT32' value='18' />
      <enumerator name='UCG_TYPE_LONG_DOUBLE_INT32' value='19' />
      <enumerator name='UCG_TYPE_FLOAT_FLOAT' value='20' />
      <enumerator name='UCG_TYPE_DOUBLE_DOUBLE' value='21' />
      <enumerator name='UCG_TYPE_OPAQUE' value='22' />
      </enum-decl>
    <enum-decl name='ucs_status_t' naming-typedef-id='812996ef' id='83e5cf5b'>
      <underlying-type type-id='4aba8549' />
      <enumerator name='UCS_OK' value='0' />
      <enumerator name='UCS_INPROGRESS' value='1' />
      <enumerator name='UCS_ERR_NO_MESSAGE' value='-1' />
      <enumerator name='UCS_ERR_NO_RESOURCE' value='-2' />
      <enumerator name='UCS_ERR_IO_ERROR' value='-3' />
      <enumerator name='UCS_ERR_NO_MEMORY' value='-4' />
      <enumerator name='UCS_ERR_INVALID_PARAM' value='-5' />
      <enumerator name='UCS_ERR_UNREACHABLE' value='-6' />
      <enumerator name='UCS_ERR_INVALID_ADDR' value='-7' />
      <enumerator name='UCS_ERR_NOT_IMPLEMENTED' value='-8' />
      <enumerator name='UCS_ERR_MESSAGE_TRUNCATED' value='-9' />
      <enumerator name='UCS_ERR_NO_PROGRESS' value='-10' />
      <enumerator name='UCS_ERR_BUFFER_TOO_SMALL' value='-11' />
      <enumerator name='UCS_ERR_NO_ELEM' value='-12' />
      <enumerator name='UCS_ERR_SOME_CONNECTS_FAILED' value='-13' />
      <enumerator name='UCS_ERR_NO_DEVICE' value='-14' />
      <enumerator name='UCS_ERR_BUSY' value='-15' />
      <enumerator name='UCS_ERR_CANCELED' value='-16' />
      <enumerator name='UCS_ERR_SHMEM_SEGMENT' value='-17' />
      <enumerator name='UCS_ERR_ALREADY_EXISTS' value='-18' />
      <enumerator name='UCS_ERR_OUT_OF_RANGE' value='-19' />
      <enumerator name='UCS_ERR_TIMED_OUT' value='-20' />
      <enumerator name='UCS_ERR_EXCEEDS_LIMIT' value='-21' />
      <enumerator name='UCS_ERR_UNSUPPORTED' value='-22' />
      <enumerator name='UCS_ERR_REJECTED' value='-23' />
      <enumerator name='UCS_ERR_NOT_CONNECTED' value='-24' />
      <enumerator name='UCS_ERR_CONNECTION_RESET' value='-25' />
      <enumerator name='UCS_ERR_FIRST_LINK_FAILURE' value='-40' />
      <enumerator name='UCS_ERR_LAST_LINK_FAILURE' value='-59' />
      <enumerator name='UCS_ERR_FIRST_ENDPOINT_FAILURE' value='-60' />
      <enumerator name='UCS_ERR_ENDPOINT_TIMEOUT' value='-80' />
      <enumerator name='UCS_ERR_LAST_ENDPOINT_FAILURE' value='-89' />
      </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e' />
    <type-decl name='long int' size-in-bits='64' id='95e97e5f' />
    <class-decl name='ucg_allgather_t' size-in-bits='192' is-struct='yes' naming-typedef-id='54092d61' visibility='default' id='5326329a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='670e5d48' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='test' type-id='6db146a2' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='arg' type-id='eaa32e2f' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_blocks_t' size-in-bits='128' is-struct='yes' naming-typedef-id='00f8544b' visibility='default' id='da5182fa'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='counts' type-id='ee21e71c' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='displacements' type-id='0386e52c' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_collective_params_t' size-in-bits='1088' is-struct='yes' naming-typedef-id='fefa82f2' visibility='default' id='65476055'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='field_mask' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='collective' type-id='12c4aaa5' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='root' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='send_buffer' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='recv_buffer' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='type' type-id='0087b42d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='op' type-id='4df6d9ea' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='type_size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='user_op' type-id='db22027e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='send_blocks' type-id='00f8544b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='recv_blocks' type-id='00f8544b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='done' type-id='924484d4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='done_arg' type-id='eaa32e2f' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_component_call_t' size-in-bits='320' is-struct='yes' naming-typedef-id='d468b549' visibility='default' id='7bbcafc4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='collective' type-id='12c4aaa5' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='root' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='send_buffer' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='recv_buffer' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='type' type-id='0087b42d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='op' type-id='4df6d9ea' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_component_t' size-in-bits='384' is-struct='yes' naming-typedef-id='1f45a3be' visibility='default' id='9de28589'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='version' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='create_team' type-id='7335fd3e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='destroy_team' type-id='b7f9d8e6' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='prepare' type-id='5eeb0cba' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='start' type-id='6db146a2' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='test' type-id='6db146a2' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_context_params_t' size-in-bits='320' is-struct='yes' naming-typedef-id='38d18e23' visibility='default' id='70409be2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='field_mask' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='launcher_rank' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='launcher_size' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='idle' type-id='b7f9d8e6' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='idle_arg' type-id='eaa32e2f' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_group_params_t' size-in-bits='704' is-struct='yes' naming-typedef-id='975da1ab' visibility='default' id='b5f614a2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='field_mask' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rank' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='size' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='allgather' type-id='54092d61' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='ready' type-id='924484d4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='ready_arg' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='algorithms' type-id='13956559' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='algorithm_count' type-id='b59d7dce' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_team_params_t' size-in-bits='192' is-struct='yes' naming-typedef-id='c56ccb8d' visibility='default' id='da90616a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rank' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='size' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='allgather' type-id='670e5d48' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='arg' type-id='eaa32e2f' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='ucg_user_op_t' size-in-bits='192' is-struct='yes' naming-typedef-id='db22027e' visibility='default' id='51a63a25'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='combine' type-id='e4e2dce4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='arg' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='commutative' type-id='95e97e5e' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='__uint32_t' type-id='f0981eeb' id='62f1140c' />
    <typedef-decl name='__uint64_t' type-id='f0981eec' id='8910171f' />
    <typedef-decl name='ptrdiff_t' type-id='95e97e5f' id='fc84bffe' />
    <typedef-decl name='size_t' type-id='f0981eec' id='b59d7dce' />
    <typedef-decl name='ucg_allgather_t' type-id='5326329a' id='54092d61' />
    <typedef-decl name='ucg_blocks_t' type-id='da5182fa' id='00f8544b' />
    <typedef-decl name='ucg_collective_params_t' type-id='65476055' id='fefa82f2' />
    <typedef-decl name='ucg_collective_t' type-id='60383019' id='12c4aaa5' />
    <typedef-decl name='ucg_component_call_t' type-id='7bbcafc4' id='d468b549' />
    <typedef-decl name='ucg_component_t' type-id='9de28589' id='1f45a3be' />
    <typedef-decl name='ucg_context_h' type-id='c0c6d814' id='7754c4e6' />
    <typedef-decl name='ucg_context_params_t' type-id='70409be2' id='38d18e23' />
    <typedef-decl name='ucg_group_h' type-id='547a6d74' id='b43c312e' />
    <typedef-decl name='ucg_group_params_t' type-id='b5f614a2' id='975da1ab' />
    <typedef-decl name='ucg_op_t' type-id='c041205e' id='4df6d9ea' />
    <typedef-decl name='ucg_request_h' type-id='60d7746e' id='73ec709c' />
    <typedef-decl name='ucg_team_params_t' type-id='da90616a' id='c56ccb8d' />
    <typedef-decl name='ucg_type_t' type-id='1dba2549' id='0087b42d' />
    <typedef-decl name='ucg_user_op_t' type-id='51a63a25' id='db22027e' />
    <typedef-decl name='ucs_status_t' type-id='83e5cf5b' id='812996ef' />
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e' />
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d' />
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee' />
    <type-decl name='unnamed-enum-underlying-type-8' is-anonymous='yes' size-in-bits='8' alignment-in-bits='8' id='4aba8549' />
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb' />
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eec' />
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938' />
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756' />
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed' />
    <pointer-type-def type-id='c396b32b' size-in-bits='64' id='5442f237' />
    <pointer-type-def type-id='c032763d' size-in-bits='64' id='f5ca46d1' />
    <pointer-type-def type-id='140dec06' size-in-bits='64' id='0dcdfc90' />
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9' />
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559' />
    <qualified-type-def type-id='fc84bffe' const='yes' id='ba5c718e' />
    <pointer-type-def type-id='ba5c718e' size-in-bits='64' id='0386e52c' />
    <qualified-type-def type-id='b59d7dce' const='yes' id='d0fa5dde' />
    <pointer-type-def type-id='d0fa5dde' size-in-bits='64' id='ee21e71c' />
    <qualified-type-def type-id='fefa82f2' const='yes' id='042fe762' />
    <pointer-type-def type-id='042fe762' size-in-bits='64' id='df691658' />
    <qualified-type-def type-id='d468b549' const='yes' id='d53d07f9' />
    <pointer-type-def type-id='d53d07f9' size-in-bits='64' id='82135129' />
    <qualified-type-def type-id='38d18e23' const='yes' id='baff4993' />
    <pointer-type-def type-id='baff4993' size-in-bits='64' id='18e10e3b' />
    <qualified-type-def type-id='975da1ab' const='yes' id='29b3be9b' />
    <pointer-type-def type-id='29b3be9b' size-in-bits='64' id='56f530a3' />
    <qualified-type-def type-id='c56ccb8d' const='yes' id='16a6599d' />
    <pointer-type-def type-id='16a6599d' size-in-bits='64' id='5edf3b15' />
    <pointer-type-def type-id='0124e8c6' size-in-bits='64' id='5b524528' />
    <pointer-type-def type-id='3a17a206' size-in-bits='64' id='1dbbb358' />
    <pointer-type-def type-id='97086574' size-in-bits='64' id='9c313bd6' />
    <pointer-type-def type-id='ef3907a4' size-in-bits='64' id='7335fd3e' />
    <pointer-type-def type-id='667bb4a5' size-in-bits='64' id='c49bb011' />
    <pointer-type-def type-id='2d4fa52a' size-in-bits='64' id='9d9b0a3c' />
    <pointer-type-def type-id='fb3e3148' size-in-bits='64' id='c5691f4a' />
    <pointer-type-def type-id='3e586678' size-in-bits='64' id='d20a34aa' />
    <pointer-type-def type-id='462ee56b' size-in-bits='64' id='b7ae1a67' />
    <pointer-type-def type-id='3a399708' size-in-bits='64' id='6db146a2' />
    <pointer-type-def type-id='f60b4080' size-in-bits='64' id='5eeb0cba' />
    <pointer-type-def type-id='b5d67dc6' size-in-bits='64' id='670e5d48' />
    <pointer-type-def type-id='54092d61' size-in-bits='64' id='499d0068' />
    <pointer-type-def type-id='00f8544b' size-in-bits='64' id='7195d958' />
    <pointer-type-def type-id='1ef0216e' size-in-bits='64' id='609b6bbb' />
    <pointer-type-def type-id='1f7e738a' size-in-bits='64' id='e7bf671d' />
    <pointer-type-def type-id='fefa82f2' size-in-bits='64' id='e72f79d5' />
    <pointer-type-def type-id='12c4aaa5' size-in-bits='64' id='ae83ec02' />
    <pointer-type-def type-id='d468b549' size-in-bits='64' id='9e66bde2' />
    <pointer-type-def type-id='1f45a3be' size-in-bits='64' id='c8754b71' />
    <pointer-type-def type-id='ccfedfae' size-in-bits='64' id='c0c6d814' />
    <pointer-type-def type-id='97ef0001' size-in-bits='64' id='565d0958' />
    <pointer-type-def type-id='7754c4e6' size-in-bits='64' id='91b11e49' />
    <pointer-type-def type-id='a9b5d6d3' size-in-bits='64' id='a2b07bcc' />
    <pointer-type-def type-id='38d18e23' size-in-bits='64' id='210eac40' />
    <pointer-type-def type-id='345b5b6e' size-in-bits='64' id='547a6d74' />
    <pointer-type-def type-id='87d58129' size-in-bits='64' id='b0460a78' />
    <pointer-type-def type-id='b43c312e' size-in-bits='64' id='abfd50e9' />
    <pointer-type-def type-id='8c793b7b' size-in-bits='64' id='32b69c2c' />
    <pointer-type-def type-id='975da1ab' size-in-bits='64' id='bffb50a0' />
    <pointer-type-def type-id='4df6d9ea' size-in-bits='64' id='44100473' />
    <pointer-type-def type-id='45b8c9f8' size-in-bits='64' id='60d7746e' />
    <pointer-type-def type-id='73ec709c' size-in-bits='64' id='2b8c517f' />
    <pointer-type-def type-id='c56ccb8d' size-in-bits='64' id='948e6a58' />
    <pointer-type-def type-id='0087b42d' size-in-bits='64' id='1d7dd52a' />
    <pointer-type-def type-id='db22027e' size-in-bits='64' id='5b5f52c5' />
    <pointer-type-def type-id='c4290a99' size-in-bits='64' id='ca123b35' />
    <pointer-type-def type-id='f0981eeb' size-in-bits='64' id='807869d3' />
    <pointer-type-def type-id='ee076206' size-in-bits='64' id='953b12f8' />
    <pointer-type-def type-id='1b4d960d' size-in-bits='64' id='ad410789' />
    <pointer-type-def type-id='048c8cf3' size-in-bits='64' id='d847cfdf' />
    <pointer-type-def type-id='3d64a55d' size-in-bits='64' id='41b9fb59' />
    <pointer-type-def type-id='8467e317' size-in-bits='64' id='820d59f3' />
    <pointer-type-def type-id='77bff752' size-in-bits='64' id='924484d4' />
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6' />
    <pointer-type-def type-id='c9f3d112' size-in-bits='64' id='e4e2dce4' />
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f' />
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df' />
    <class-decl name='ucg_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='ccfedfae' />
    <class-decl name='ucg_group' is-struct='yes' visibility='default' is-declaration-only='yes' id='345b5b6e' />
    <class-decl name='ucg_request' is-struct='yes' visibility='default' is-declaration-only='yes' id='45b8c9f8' />
    <type-decl name='void' id='48b5725f' />
    <var-decl name='abi_ucg_algorithm_name' type-id='f5ca46d1' mangled-name='abi_ucg_algorithm_name' visibility='default' elf-symbol-id='abi_ucg_algorithm_name' />
    <var-decl name='abi_ucg_claim_settings' type-id='953b12f8' mangled-name='abi_ucg_claim_settings' visibility='default' elf-symbol-id='abi_ucg_claim_settings' />
    <var-decl name='abi_ucg_collective_init' type-id='c5691f4a' mangled-name='abi_ucg_collective_init' visibility='default' elf-symbol-id='abi_ucg_collective_init' />
    <var-decl name='abi_ucg_collective_name' type-id='5442f237' mangled-name='abi_ucg_collective_name' visibility='default' elf-symbol-id='abi_ucg_collective_name' />
    <var-decl name='abi_ucg_collective_run' type-id='9d9b0a3c' mangled-name='abi_ucg_collective_run' visibility='default' elf-symbol-id='abi_ucg_collective_run' />
    <var-decl name='abi_ucg_collective_start' type-id='c5691f4a' mangled-name='abi_ucg_collective_start' visibility='default' elf-symbol-id='abi_ucg_collective_start' />
    <var-decl name='abi_ucg_context_create' type-id='9c313bd6' mangled-name='abi_ucg_context_create' visibility='default' elf-symbol-id='abi_ucg_context_create' />
    <var-decl name='abi_ucg_context_destroy' type-id='ad410789' mangled-name='abi_ucg_context_destroy' visibility='default' elf-symbol-id='abi_ucg_context_destroy' />
    <var-decl name='abi_ucg_context_has_device_memory' type-id='5b524528' mangled-name='abi_ucg_context_has_device_memory' visibility='default' elf-symbol-id='abi_ucg_context_has_device_memory' />
    <var-decl name='abi_ucg_context_is_device_memory' type-id='1dbbb358' mangled-name='abi_ucg_context_is_device_memory' visibility='default' elf-symbol-id='abi_ucg_context_is_device_memory' />
    <var-decl name='abi_ucg_context_progress' type-id='ca123b35' mangled-name='abi_ucg_context_progress' visibility='default' elf-symbol-id='abi_ucg_context_progress' />
    <var-decl name='abi_ucg_context_record_host_call' type-id='d847cfdf' mangled-name='abi_ucg_context_record_host_call' visibility='default' elf-symbol-id='abi_ucg_context_record_host_call' />
    <var-decl name='abi_ucg_group_create' type-id='c49bb011' mangled-name='abi_ucg_group_create' visibility='default' elf-symbol-id='abi_ucg_group_create' />
    <var-decl name='abi_ucg_group_destroy' type-id='41b9fb59' mangled-name='abi_ucg_group_destroy' visibility='default' elf-symbol-id='abi_ucg_group_destroy' />
    <var-decl name='abi_ucg_group_last_algorithm' type-id='0dcdfc90' mangled-name='abi_ucg_group_last_algorithm' visibility='default' elf-symbol-id='abi_ucg_group_last_algorithm' />
    <var-decl name='abi_ucg_group_set_algorithm' type-id='d20a34aa' mangled-name='abi_ucg_group_set_algorithm' visibility='default' elf-symbol-id='abi_ucg_group_set_algorithm' />
    <var-decl name='abi_ucg_request_free' type-id='820d59f3' mangled-name='abi_ucg_request_free' visibility='default' elf-symbol-id='abi_ucg_request_free' />
    <var-decl name='abi_ucg_request_start' type-id='b7ae1a67' mangled-name='abi_ucg_request_start' visibility='default' elf-symbol-id='abi_ucg_request_start' />
    <var-decl name='abi_ucg_request_test' type-id='b7ae1a67' mangled-name='abi_ucg_request_test' visibility='default' elf-symbol-id='abi_ucg_request_test' />
    <var-decl name='abi_ucg_request_wait' type-id='b7ae1a67' mangled-name='abi_ucg_request_wait' visibility='default' elf-symbol-id='abi_ucg_request_wait' />
    <var-decl name='abi_ucg_version_string' type-id='e5f872ed' mangled-name='abi_ucg_version_string' visibility='default' elf-symbol-id='abi_ucg_version_string' />
    <var-decl name='abi_ucg_context_params_field' type-id='a2b07bcc' mangled-name='abi_ucg_context_params_field' visibility='default' elf-symbol-id='abi_ucg_context_params_field' />
    <var-decl name='abi_ucg_context_flags' type-id='565d0958' mangled-name='abi_ucg_context_flags' visibility='default' elf-symbol-id='abi_ucg_context_flags' />
    <var-decl name='abi_ucg_group_params_field' type-id='32b69c2c' mangled-name='abi_ucg_group_params_field' visibility='default' elf-symbol-id='abi_ucg_group_params_field' />
    <var-decl name='abi_ucg_group_flags' type-id='b0460a78' mangled-name='abi_ucg_group_flags' visibility='default' elf-symbol-id='abi_ucg_group_flags' />
    <var-decl name='abi_ucg_collective_params_field' type-id='e7bf671d' mangled-name='abi_ucg_collective_params_field' visibility='default' elf-symbol-id='abi_ucg_collective_params_field' />
    <var-decl name='abi_ucg_collective_flags' type-id='609b6bbb' mangled-name='abi_ucg_collective_flags' visibility='default' elf-symbol-id='abi_ucg_collective_flags' />
    <var-decl name='abi_ucg_team_params_t' type-id='948e6a58' mangled-name='abi_ucg_team_params_t' visibility='default' elf-symbol-id='abi_ucg_team_params_t' />
    <var-decl name='abi_ucg_component_call_t' type-id='9e66bde2' mangled-name='abi_ucg_component_call_t' visibility='default' elf-symbol-id='abi_ucg_component_call_t' />
    <var-decl name='abi_ucg_component_t' type-id='c8754b71' mangled-name='abi_ucg_component_t' visibility='default' elf-symbol-id='abi_ucg_component_t' />
    <var-decl name='abi_ucg_collective_t' type-id='ae83ec02' mangled-name='abi_ucg_collective_t' visibility='default' elf-symbol-id='abi_ucg_collective_t' />
    <var-decl name='abi_ucg_type_t' type-id='1d7dd52a' mangled-name='abi_ucg_type_t' visibility='default' elf-symbol-id='abi_ucg_type_t' />
    <var-decl name='abi_ucg_op_t' type-id='44100473' mangled-name='abi_ucg_op_t' visibility='default' elf-symbol-id='abi_ucg_op_t' />
    <var-decl name='abi_ucg_context_params_t' type-id='210eac40' mangled-name='abi_ucg_context_params_t' visibility='default' elf-symbol-id='abi_ucg_context_params_t' />
    <var-decl name='abi_ucg_allgather_t' type-id='499d0068' mangled-name='abi_ucg_allgather_t' visibility='default' elf-symbol-id='abi_ucg_allgather_t' />
    <var-decl name='abi_ucg_group_params_t' type-id='bffb50a0' mangled-name='abi_ucg_group_params_t' visibility='default' elf-symbol-id='abi_ucg_group_params_t' />
    <var-decl name='abi_ucg_user_op_t' type-id='5b5f52c5' mangled-name='abi_ucg_user_op_t' visibility='default' elf-symbol-id='abi_ucg_user_op_t' />
    <var-decl name='abi_ucg_blocks_t' type-id='7195d958' mangled-name='abi_ucg_blocks_t' visibility='default' elf-symbol-id='abi_ucg_blocks_t' />
    <var-decl name='abi_ucg_collective_params_t' type-id='e72f79d5' mangled-name='abi_ucg_collective_params_t' visibility='default' elf-symbol-id='abi_ucg_collective_params_t' />
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='c396b32b'>
      <parameter type-id='12c4aaa5' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='c032763d'>
      <parameter type-id='12c4aaa5' />
      <parameter type-id='f0981eeb' />
      <parameter type-id='807869d3' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='140dec06'>
      <parameter type-id='b43c312e' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='97086574'>
      <parameter type-id='18e10e3b' />
      <parameter type-id='91b11e49' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='ef3907a4'>
      <parameter type-id='5edf3b15' />
      <parameter type-id='63e171df' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='667bb4a5'>
      <parameter type-id='7754c4e6' />
      <parameter type-id='56f530a3' />
      <parameter type-id='abfd50e9' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='2d4fa52a'>
      <parameter type-id='b43c312e' />
      <parameter type-id='df691658' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='fb3e3148'>
      <parameter type-id='b43c312e' />
      <parameter type-id='df691658' />
      <parameter type-id='2b8c517f' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='3e586678'>
      <parameter type-id='b43c312e' />
      <parameter type-id='12c4aaa5' />
      <parameter type-id='80f4b756' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='462ee56b'>
      <parameter type-id='73ec709c' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='3a399708'>
      <parameter type-id='eaa32e2f' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='f60b4080'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='82135129' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='b5d67dc6'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='eaa32e2f' />
      <return type-id='812996ef' />
    </function-type>
    <function-type size-in-bits='64' id='0124e8c6'>
      <parameter type-id='7754c4e6' />
      <return type-id='95e97e5e' />
    </function-type>
    <function-type size-in-bits='64' id='3a17a206'>
      <parameter type-id='7754c4e6' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <return type-id='95e97e5e' />
    </function-type>
    <function-type size-in-bits='64' id='c4290a99'>
      <parameter type-id='7754c4e6' />
      <return type-id='f0981eeb' />
    </function-type>
    <function-type size-in-bits='64' id='ee076206'>
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='77bff752'>
      <parameter type-id='812996ef' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='1b4d960d'>
      <parameter type-id='7754c4e6' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='048c8cf3'>
      <parameter type-id='7754c4e6' />
      <parameter type-id='80f4b756' />
      <parameter type-id='8f92235e' />
      <parameter type-id='9c313c2d' />
      <parameter type-id='80f4b756' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='3d64a55d'>
      <parameter type-id='b43c312e' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='8467e317'>
      <parameter type-id='73ec709c' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='c9f3d112'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
  </abi-instr>
</abi-corpus>
