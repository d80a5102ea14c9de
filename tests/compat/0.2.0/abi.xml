<abi-corpus version='2.1' soname='libkiln.so.1'>
  <elf-function-symbols>
    <elf-symbol name='kiln_argument_crop' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_argument_follow' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_argument_move' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_argument_set' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_counter' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_create' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_create_async' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_data' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_describe' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_destroy' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_export' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_map' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_mip' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_open' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_publish' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_read' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_stat' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_sync' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_touch' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_buffer_write' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_close' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_connect' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_dispatch' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_events' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_fd' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_finish' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_flush' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_format_at' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_format_find' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_get_builtins' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_get_info' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_builtin' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_cancel' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_copy' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_create' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_destroy' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_dispatch' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_dispatch_indirect' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_fill' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_generate_mips' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_prepare' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_profile' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_read' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_receive' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_run' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_set_deadline' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_submit' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_time' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_job_write' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_destroy' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_entries' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_files' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_interface' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_load' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_load_async' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_pack' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_kernel_publish' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_last_report' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_message' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_named_list' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_named_remove' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_named_share' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_peer_list' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_reconnect' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_report_release' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_report_retain' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_status_name' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_argument' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_bind' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_bind_range' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_set' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_set_number' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_set_sampler' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_step_set_text' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_stream_start' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_stream_stop' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_token_create' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_token_list' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_token_revoke' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_type_name' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_type_size' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_version' version='KILN_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_watch_create' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_watch_destroy' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_watch_next' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kiln_watch_poll' version='KILN_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='names.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='type-id-1'/>
    <enum-decl name='kiln_status' id='type-id-2'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_OK' value='0'/>
      <enumerator name='KILN_INVALID' value='1'/>
      <enumerator name='KILN_NOT_FOUND' value='2'/>
      <enumerator name='KILN_OUT_OF_RANGE' value='3'/>
      <enumerator name='KILN_OVER_LIMIT' value='4'/>
      <enumerator name='KILN_NO_MEMORY' value='5'/>
      <enumerator name='KILN_BAD_SHADER' value='6'/>
      <enumerator name='KILN_UNSUPPORTED' value='7'/>
      <enumerator name='KILN_DENIED' value='8'/>
      <enumerator name='KILN_MALFORMED' value='9'/>
      <enumerator name='KILN_NOT_RUN' value='10'/>
      <enumerator name='KILN_OUTCOME_UNKNOWN' value='11'/>
      <enumerator name='KILN_TIMED_OUT' value='12'/>
      <enumerator name='KILN_SYSTEM' value='13'/>
      <enumerator name='KILN_NO_DAEMON' value='14'/>
      <enumerator name='KILN_UNREACHABLE' value='15'/>
      <enumerator name='KILN_BUSY' value='16'/>
      <enumerator name='KILN_FORBIDDEN' value='17'/>
      <enumerator name='KILN_FAULTED' value='18'/>
      <enumerator name='KILN_QUARANTINED' value='19'/>
      <enumerator name='KILN_CANCELLED' value='20'/>
      <enumerator name='KILN_EXPIRED' value='21'/>
      <enumerator name='KILN_LOST' value='22'/>
      <enumerator name='KILN_STORAGE' value='23'/>
      <enumerator name='KILN_FINDING' value='24'/>
    </enum-decl>
    <enum-decl name='kiln_type' id='type-id-4'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_BOOL' value='0'/>
      <enumerator name='KILN_INT8' value='1'/>
      <enumerator name='KILN_UINT8' value='2'/>
      <enumerator name='KILN_INT16' value='3'/>
      <enumerator name='KILN_UINT16' value='4'/>
      <enumerator name='KILN_INT32' value='5'/>
      <enumerator name='KILN_UINT32' value='6'/>
      <enumerator name='KILN_INT64' value='7'/>
      <enumerator name='KILN_UINT64' value='8'/>
      <enumerator name='KILN_FLOAT16' value='9'/>
      <enumerator name='KILN_FLOAT32' value='10'/>
      <enumerator name='KILN_FLOAT64' value='11'/>
    </enum-decl>
    <typedef-decl name='kiln_status' type-id='type-id-2' id='type-id-5'/>
    <typedef-decl name='kiln_type' type-id='type-id-4' id='type-id-6'/>
    <typedef-decl name='size_t' type-id='type-id-7' id='type-id-8'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='type-id-3'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-7'/>
    <qualified-type-def type-id='type-id-1' const='yes' id='type-id-9'/>
    <pointer-type-def type-id='type-id-9' size-in-bits='64' id='type-id-10'/>
    <function-decl name='kiln_version' mangled-name='kiln_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_version@@KILN_1'>
      <return type-id='type-id-10'/>
    </function-decl>
    <function-decl name='kiln_status_name' mangled-name='kiln_status_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_status_name@@KILN_1'>
      <parameter type-id='type-id-5'/>
      <return type-id='type-id-10'/>
    </function-decl>
    <function-decl name='kiln_type_name' mangled-name='kiln_type_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_type_name@@KILN_1'>
      <parameter type-id='type-id-6'/>
      <return type-id='type-id-10'/>
    </function-decl>
    <function-decl name='kiln_type_size' mangled-name='kiln_type_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_type_size@@KILN_1'>
      <parameter type-id='type-id-6'/>
      <return type-id='type-id-8'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='texture.c' language='LANG_C11'>
    <class-decl name='kiln_format' size-in-bits='192' is-struct='yes' visibility='default' id='type-id-11'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='type-id-6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='components' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shader_type' type-id='type-id-6' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint32_t' type-id='type-id-13' id='type-id-14'/>
    <typedef-decl name='kiln_format' type-id='type-id-11' id='type-id-15'/>
    <typedef-decl name='uint32_t' type-id='type-id-14' id='type-id-12'/>
    <type-decl name='unsigned int' size-in-bits='32' id='type-id-13'/>
    <qualified-type-def type-id='type-id-15' const='yes' id='type-id-16'/>
    <pointer-type-def type-id='type-id-16' size-in-bits='64' id='type-id-17'/>
    <function-decl name='kiln_format_at' mangled-name='kiln_format_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_format_at@@KILN_1'>
      <parameter type-id='type-id-8'/>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='kiln_format_find' mangled-name='kiln_format_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_format_find@@KILN_1'>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-17'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='client.c' language='LANG_C11'>
    <typedef-decl name='kiln_client' type-id='type-id-18' id='type-id-19'/>
    <qualified-type-def type-id='type-id-19' const='yes' id='type-id-20'/>
    <pointer-type-def type-id='type-id-20' size-in-bits='64' id='type-id-21'/>
    <function-decl name='kiln_message' mangled-name='kiln_message' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_message@@KILN_1'>
      <parameter type-id='type-id-21'/>
      <return type-id='type-id-10'/>
    </function-decl>
    <class-decl name='kiln_client' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-18'/>
  </abi-instr>
  <abi-instr address-size='64' path='report.c' language='LANG_C11'>
    <class-decl name='kiln_finding' size-in-bits='512' is-struct='yes' visibility='default' id='type-id-22'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='file' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='line' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='step' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='kernel' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='thread' type-id='type-id-23' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='count' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='message' type-id='type-id-10' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_report' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-25'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='findings' type-id='type-id-26' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='notes' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='printed' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dropped_prints' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='started_ns' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='step_count' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='step_ns' type-id='type-id-28' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint64_t' type-id='type-id-7' id='type-id-29'/>
    <typedef-decl name='kiln_finding' type-id='type-id-22' id='type-id-30'/>
    <typedef-decl name='kiln_report' type-id='type-id-25' id='type-id-31'/>
    <typedef-decl name='uint64_t' type-id='type-id-29' id='type-id-24'/>
    <array-type-def dimensions='1' type-id='type-id-12' size-in-bits='96' id='type-id-23'>
      <subrange length='3' type-id='type-id-7' id='type-id-32'/>
    </array-type-def>
    <qualified-type-def type-id='type-id-10' const='yes' id='type-id-33'/>
    <pointer-type-def type-id='type-id-33' size-in-bits='64' id='type-id-27'/>
    <qualified-type-def type-id='type-id-30' const='yes' id='type-id-34'/>
    <pointer-type-def type-id='type-id-34' size-in-bits='64' id='type-id-35'/>
    <qualified-type-def type-id='type-id-35' const='yes' id='type-id-36'/>
    <pointer-type-def type-id='type-id-36' size-in-bits='64' id='type-id-26'/>
    <qualified-type-def type-id='type-id-31' const='yes' id='type-id-37'/>
    <pointer-type-def type-id='type-id-37' size-in-bits='64' id='type-id-38'/>
    <qualified-type-def type-id='type-id-24' const='yes' id='type-id-39'/>
    <pointer-type-def type-id='type-id-39' size-in-bits='64' id='type-id-28'/>
    <type-decl name='void' id='type-id-40'/>
    <function-decl name='kiln_report_retain' mangled-name='kiln_report_retain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_report_retain@@KILN_0.2'>
      <parameter type-id='type-id-38'/>
      <return type-id='type-id-38'/>
    </function-decl>
    <function-decl name='kiln_report_release' mangled-name='kiln_report_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_report_release@@KILN_0.2'>
      <parameter type-id='type-id-38'/>
      <return type-id='type-id-40'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='wait.c' language='LANG_C11'>
    <type-decl name='int' size-in-bits='32' id='type-id-41'/>
    <type-decl name='short int' size-in-bits='16' id='type-id-42'/>
    <pointer-type-def type-id='type-id-19' size-in-bits='64' id='type-id-43'/>
    <function-decl name='kiln_fd' mangled-name='kiln_fd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_fd@@KILN_1'>
      <parameter type-id='type-id-21'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='kiln_events' mangled-name='kiln_events' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_events@@KILN_1'>
      <parameter type-id='type-id-21'/>
      <return type-id='type-id-42'/>
    </function-decl>
    <function-decl name='kiln_flush' mangled-name='kiln_flush' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_flush@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_dispatch' mangled-name='kiln_dispatch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_dispatch@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-41'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_finish' mangled-name='kiln_finish' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_finish@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <return type-id='type-id-5'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='connect.c' language='LANG_C11'>
    <class-decl name='kiln_connect_desc' size-in-bits='576' is-struct='yes' visibility='default' id='type-id-44'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='token' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='token_file' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='connect_timeout_ms' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='read_timeout_ms' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='interrupted' type-id='type-id-45' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='user' type-id='type-id-46' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='flags' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='started' type-id='type-id-47' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_connect_desc' type-id='type-id-44' id='type-id-48'/>
    <pointer-type-def type-id='type-id-49' size-in-bits='64' id='type-id-45'/>
    <qualified-type-def type-id='type-id-48' const='yes' id='type-id-50'/>
    <pointer-type-def type-id='type-id-50' size-in-bits='64' id='type-id-51'/>
    <pointer-type-def type-id='type-id-43' size-in-bits='64' id='type-id-52'/>
    <pointer-type-def type-id='type-id-53' size-in-bits='64' id='type-id-47'/>
    <function-decl name='kiln_connect' mangled-name='kiln_connect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_connect@@KILN_1'>
      <parameter type-id='type-id-51'/>
      <parameter type-id='type-id-52'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_reconnect' mangled-name='kiln_reconnect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_reconnect@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_close' mangled-name='kiln_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_close@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-49'>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-54'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-53'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-40'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='info.c' language='LANG_C11'>
    <class-decl name='kiln_info' size-in-bits='1408' is-struct='yes' visibility='default' id='type-id-55'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='version' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device_name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='device_type' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='driver' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='device_memory' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='largest_binding' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='binding_alignment' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='subgroup_size' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='loop_limit' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='shared_memory' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='protocol' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='engine_pid' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='generation' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='memory_used' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='memory_limit' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='clients' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='jobs' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='batches' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='compilations' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='restarts' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='owner' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='bundled' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='named_memory' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='passed_over' type-id='type-id-10' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_peer' size-in-bits='640' is-struct='yes' visibility='default' id='type-id-56'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='number' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='owner' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='origin' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='memory' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='objects' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='unfinished_jobs' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='jobs' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='gpu_ns' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='program' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='named_memory' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_info' type-id='type-id-55' id='type-id-57'/>
    <typedef-decl name='kiln_peer' type-id='type-id-56' id='type-id-58'/>
    <typedef-decl name='kiln_peer_fn' type-id='type-id-59' id='type-id-60'/>
    <qualified-type-def type-id='type-id-57' const='yes' id='type-id-61'/>
    <pointer-type-def type-id='type-id-61' size-in-bits='64' id='type-id-62'/>
    <pointer-type-def type-id='type-id-62' size-in-bits='64' id='type-id-63'/>
    <qualified-type-def type-id='type-id-58' const='yes' id='type-id-64'/>
    <pointer-type-def type-id='type-id-64' size-in-bits='64' id='type-id-65'/>
    <pointer-type-def type-id='type-id-60' size-in-bits='64' id='type-id-66'/>
    <function-decl name='kiln_get_info' mangled-name='kiln_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_get_info@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-63'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_peer_list' mangled-name='kiln_peer_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_peer_list@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-66'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-59'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-65'/>
      <return type-id='type-id-40'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='tokens.c' language='LANG_C11'>
    <enum-decl name='kiln_scope' id='type-id-67'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_SCOPE_LOAD' value='0'/>
      <enumerator name='KILN_SCOPE_RUN' value='1'/>
    </enum-decl>
    <class-decl name='kiln_token_desc' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-68'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='owner' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scope' type-id='type-id-69' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='expires' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_scope' type-id='type-id-67' id='type-id-69'/>
    <typedef-decl name='kiln_token_desc' type-id='type-id-68' id='type-id-70'/>
    <typedef-decl name='kiln_token_fn' type-id='type-id-71' id='type-id-72'/>
    <pointer-type-def type-id='type-id-1' size-in-bits='64' id='type-id-73'/>
    <qualified-type-def type-id='type-id-70' const='yes' id='type-id-74'/>
    <pointer-type-def type-id='type-id-74' size-in-bits='64' id='type-id-75'/>
    <pointer-type-def type-id='type-id-72' size-in-bits='64' id='type-id-76'/>
    <function-decl name='kiln_token_create' mangled-name='kiln_token_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_token_create@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-75'/>
      <parameter type-id='type-id-73'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_token_list' mangled-name='kiln_token_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_token_list@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-76'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_token_revoke' mangled-name='kiln_token_revoke' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_token_revoke@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-71'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-75'/>
      <return type-id='type-id-40'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='argument.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='type-id-77'/>
    <enum-decl name='kiln_clock' id='type-id-78'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_FRAME' value='0'/>
      <enumerator name='KILN_TIME' value='1'/>
    </enum-decl>
    <enum-decl name='kiln_compare' id='type-id-79'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_NO_COMPARE' value='0'/>
      <enumerator name='KILN_LESS' value='1'/>
      <enumerator name='KILN_EQUAL' value='2'/>
      <enumerator name='KILN_LESS_EQUAL' value='3'/>
      <enumerator name='KILN_GREATER' value='4'/>
      <enumerator name='KILN_NOT_EQUAL' value='5'/>
      <enumerator name='KILN_GREATER_EQUAL' value='6'/>
    </enum-decl>
    <enum-decl name='kiln_filter' id='type-id-80'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_LINEAR' value='0'/>
      <enumerator name='KILN_POINT' value='1'/>
      <enumerator name='KILN_TRILINEAR' value='2'/>
    </enum-decl>
    <enum-decl name='kiln_wrap' id='type-id-81'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_CLAMP' value='0'/>
      <enumerator name='KILN_REPEAT' value='1'/>
      <enumerator name='KILN_MIRROR' value='2'/>
      <enumerator name='KILN_MIRROR_ONCE' value='3'/>
      <enumerator name='KILN_BORDER' value='4'/>
    </enum-decl>
    <array-type-def dimensions='1' type-id='type-id-82' size-in-bits='96' alignment-in-bits='32' id='type-id-83'>
      <subrange length='3' type-id='type-id-7' id='type-id-32'/>
    </array-type-def>
    <class-decl name='kiln_sampler_desc' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-84'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='filter' type-id='type-id-85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='wrap' type-id='type-id-83' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='anisotropy' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='compare' type-id='type-id-86' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_argument' type-id='type-id-87' id='type-id-88'/>
    <typedef-decl name='kiln_clock' type-id='type-id-78' id='type-id-89'/>
    <typedef-decl name='kiln_compare' type-id='type-id-79' id='type-id-86'/>
    <typedef-decl name='kiln_filter' type-id='type-id-80' id='type-id-85'/>
    <typedef-decl name='kiln_sampler_desc' type-id='type-id-84' id='type-id-90'/>
    <typedef-decl name='kiln_step' type-id='type-id-91' id='type-id-92'/>
    <typedef-decl name='kiln_wrap' type-id='type-id-81' id='type-id-82'/>
    <qualified-type-def type-id='type-id-90' const='yes' id='type-id-93'/>
    <pointer-type-def type-id='type-id-93' size-in-bits='64' id='type-id-94'/>
    <qualified-type-def type-id='type-id-12' const='yes' id='type-id-95'/>
    <pointer-type-def type-id='type-id-95' size-in-bits='64' id='type-id-96'/>
    <pointer-type-def type-id='type-id-88' size-in-bits='64' id='type-id-97'/>
    <pointer-type-def type-id='type-id-92' size-in-bits='64' id='type-id-98'/>
    <function-decl name='kiln_step_argument' mangled-name='kiln_step_argument' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_argument@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <function-decl name='kiln_step_bind_range' mangled-name='kiln_step_bind_range' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_bind_range@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <function-decl name='kiln_step_bind' mangled-name='kiln_step_bind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_bind@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-99'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <function-decl name='kiln_argument_move' mangled-name='kiln_argument_move' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_argument_move@@KILN_1'>
      <parameter type-id='type-id-97'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_argument_crop' mangled-name='kiln_argument_crop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_argument_crop@@KILN_1'>
      <parameter type-id='type-id-97'/>
      <parameter type-id='type-id-96'/>
      <parameter type-id='type-id-96'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_argument_follow' mangled-name='kiln_argument_follow' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_argument_follow@@KILN_1'>
      <parameter type-id='type-id-97'/>
      <parameter type-id='type-id-89'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_argument_set' mangled-name='kiln_argument_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_argument_set@@KILN_1'>
      <parameter type-id='type-id-97'/>
      <parameter type-id='type-id-6'/>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-8'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_step_set' mangled-name='kiln_step_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_set@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-6'/>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-8'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <function-decl name='kiln_step_set_number' mangled-name='kiln_step_set_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_set_number@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-77'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <function-decl name='kiln_step_set_text' mangled-name='kiln_step_set_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_set_text@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <function-decl name='kiln_step_set_sampler' mangled-name='kiln_step_set_sampler' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_step_set_sampler@@KILN_1'>
      <parameter type-id='type-id-98'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-94'/>
      <return type-id='type-id-97'/>
    </function-decl>
    <class-decl name='kiln_argument' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-87'/>
    <class-decl name='kiln_step' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-91'/>
  </abi-instr>
  <abi-instr address-size='64' path='cancel.c' language='LANG_C11'>
    <typedef-decl name='kiln_job' type-id='type-id-100' id='type-id-101'/>
    <pointer-type-def type-id='type-id-101' size-in-bits='64' id='type-id-102'/>
    <function-decl name='kiln_job_cancel' mangled-name='kiln_job_cancel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_cancel@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <class-decl name='kiln_job' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-100'/>
  </abi-instr>
  <abi-instr address-size='64' path='job.c' language='LANG_C11'>
    <function-decl name='kiln_job_create' mangled-name='kiln_job_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_create@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <return type-id='type-id-102'/>
    </function-decl>
    <function-decl name='kiln_job_destroy' mangled-name='kiln_job_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_destroy@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_job_set_deadline' mangled-name='kiln_job_set_deadline' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_set_deadline@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_job_time' mangled-name='kiln_job_time' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_time@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_job_profile' mangled-name='kiln_job_profile' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_profile@@KILN_0.2'>
      <parameter type-id='type-id-102'/>
      <return type-id='type-id-40'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='step.c' language='LANG_C11'>
    <enum-decl name='kiln_unit' id='type-id-103'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_THREADS' value='0'/>
      <enumerator name='KILN_GROUPS' value='1'/>
    </enum-decl>
    <typedef-decl name='kiln_unit' type-id='type-id-103' id='type-id-104'/>
    <function-decl name='kiln_job_write' mangled-name='kiln_job_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_write@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-8'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_read' mangled-name='kiln_job_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_read@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-8'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_receive' mangled-name='kiln_job_receive' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_receive@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-105'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_fill' mangled-name='kiln_job_fill' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_fill@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-12'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_copy' mangled-name='kiln_job_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_copy@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_generate_mips' mangled-name='kiln_job_generate_mips' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_generate_mips@@KILN_0.2'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-99'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_dispatch' mangled-name='kiln_job_dispatch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_dispatch@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-12'/>
      <parameter type-id='type-id-12'/>
      <parameter type-id='type-id-12'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_dispatch_indirect' mangled-name='kiln_job_dispatch_indirect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_dispatch_indirect@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-decl name='kiln_job_builtin' mangled-name='kiln_job_builtin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_builtin@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-98'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-107'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-8'/>
      <return type-id='type-id-40'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='stream.c' language='LANG_C11'>
    <class-decl name='kiln_stream_desc' size-in-bits='704' is-struct='yes' visibility='default' id='type-id-108'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='jobs' type-id='type-id-109' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='job_count' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='frames' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='rate' type-id='type-id-77' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='timestep' type-id='type-id-77' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='newest' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='frame' type-id='type-id-110' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='done' type-id='type-id-111' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='user' type-id='type-id-46' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='on' type-id='type-id-99' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_frame_fn' type-id='type-id-112' id='type-id-113'/>
    <typedef-decl name='kiln_stream' type-id='type-id-114' id='type-id-115'/>
    <typedef-decl name='kiln_stream_desc' type-id='type-id-108' id='type-id-116'/>
    <qualified-type-def type-id='type-id-116' const='yes' id='type-id-117'/>
    <pointer-type-def type-id='type-id-117' size-in-bits='64' id='type-id-118'/>
    <pointer-type-def type-id='type-id-113' size-in-bits='64' id='type-id-110'/>
    <qualified-type-def type-id='type-id-102' const='yes' id='type-id-119'/>
    <pointer-type-def type-id='type-id-119' size-in-bits='64' id='type-id-109'/>
    <pointer-type-def type-id='type-id-115' size-in-bits='64' id='type-id-120'/>
    <pointer-type-def type-id='type-id-120' size-in-bits='64' id='type-id-121'/>
    <class-decl name='kiln_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-114'/>
    <function-decl name='kiln_stream_stop' mangled-name='kiln_stream_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_stream_stop@@KILN_1'>
      <parameter type-id='type-id-120'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_stream_start' mangled-name='kiln_stream_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_stream_start@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-118'/>
      <parameter type-id='type-id-121'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-112'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-122'/>
      <return type-id='type-id-40'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-123'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-122'/>
      <return type-id='type-id-40'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='submit.c' language='LANG_C11'>
    <function-decl name='kiln_job_submit' mangled-name='kiln_job_submit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_submit@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <parameter type-id='type-id-111'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_job_run' mangled-name='kiln_job_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_run@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_last_report' mangled-name='kiln_last_report' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_last_report@@KILN_0.2'>
      <parameter type-id='type-id-21'/>
      <return type-id='type-id-38'/>
    </function-decl>
    <function-decl name='kiln_job_prepare' mangled-name='kiln_job_prepare' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_job_prepare@@KILN_1'>
      <parameter type-id='type-id-102'/>
      <return type-id='type-id-5'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='transfer.c' language='LANG_C11'>
    <function-decl name='kiln_buffer_write' mangled-name='kiln_buffer_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_write@@KILN_1'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-8'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_read' mangled-name='kiln_buffer_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_read@@KILN_1'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-24'/>
      <parameter type-id='type-id-8'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_sync' mangled-name='kiln_buffer_sync' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_sync@@KILN_0.2'>
      <parameter type-id='type-id-99'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_touch' mangled-name='kiln_buffer_touch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_touch@@KILN_0.2'>
      <parameter type-id='type-id-99'/>
      <return type-id='type-id-5'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='watch.c' language='LANG_C11'>
    <class-decl name='kiln_snapshot' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-124'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='version' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='changed_ns' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='missed' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='desc' type-id='type-id-125' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='data' type-id='type-id-46' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_watch_desc' size-in-bits='192' is-struct='yes' visibility='default' id='type-id-126'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='flags' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_snapshot' type-id='type-id-124' id='type-id-127'/>
    <typedef-decl name='kiln_watch' type-id='type-id-128' id='type-id-129'/>
    <typedef-decl name='kiln_watch_desc' type-id='type-id-126' id='type-id-130'/>
    <qualified-type-def type-id='type-id-127' const='yes' id='type-id-131'/>
    <pointer-type-def type-id='type-id-131' size-in-bits='64' id='type-id-132'/>
    <pointer-type-def type-id='type-id-132' size-in-bits='64' id='type-id-133'/>
    <qualified-type-def type-id='type-id-130' const='yes' id='type-id-134'/>
    <pointer-type-def type-id='type-id-134' size-in-bits='64' id='type-id-135'/>
    <pointer-type-def type-id='type-id-129' size-in-bits='64' id='type-id-136'/>
    <pointer-type-def type-id='type-id-136' size-in-bits='64' id='type-id-137'/>
    <class-decl name='kiln_watch' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-128'/>
    <function-decl name='kiln_watch_create' mangled-name='kiln_watch_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_watch_create@@KILN_0.2'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-137'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_watch_poll' mangled-name='kiln_watch_poll' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_watch_poll@@KILN_0.2'>
      <parameter type-id='type-id-136'/>
      <return type-id='type-id-54'/>
    </function-decl>
    <function-decl name='kiln_watch_next' mangled-name='kiln_watch_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_watch_next@@KILN_0.2'>
      <parameter type-id='type-id-136'/>
      <parameter type-id='type-id-133'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_watch_destroy' mangled-name='kiln_watch_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_watch_destroy@@KILN_0.2'>
      <parameter type-id='type-id-136'/>
      <return type-id='type-id-40'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='buffer.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='type-id-54'/>
    <enum-decl name='kiln_texture_kind' id='type-id-138'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_NO_TEXTURE' value='0'/>
      <enumerator name='KILN_TEXTURE_1D' value='1'/>
      <enumerator name='KILN_TEXTURE_2D' value='2'/>
      <enumerator name='KILN_TEXTURE_3D' value='3'/>
      <enumerator name='KILN_TEXTURE_2D_ARRAY' value='4'/>
      <enumerator name='KILN_TEXTURE_CUBE' value='5'/>
      <enumerator name='KILN_TEXTURE_CUBE_ARRAY' value='6'/>
    </enum-decl>
    <class-decl name='kiln_buffer_desc' size-in-bits='1216' is-struct='yes' visibility='default' id='type-id-139'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='size' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shared' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='stride' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='type' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='axes' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='shape' type-id='type-id-140' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='format' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='texture' type-id='type-id-141' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='extent' type-id='type-id-23' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='sampler' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='mips' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='flags' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_result' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-142'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='status' type-id='type-id-5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='message' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='queue_ns' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='gpu_ns' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='version' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='missed' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='report' type-id='type-id-38' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_buffer' type-id='type-id-143' id='type-id-144'/>
    <typedef-decl name='kiln_buffer_desc' type-id='type-id-139' id='type-id-145'/>
    <typedef-decl name='kiln_done_fn' type-id='type-id-123' id='type-id-146'/>
    <typedef-decl name='kiln_result' type-id='type-id-142' id='type-id-147'/>
    <typedef-decl name='kiln_texture_kind' type-id='type-id-138' id='type-id-141'/>
    <array-type-def dimensions='1' type-id='type-id-24' size-in-bits='512' id='type-id-140'>
      <subrange length='8' type-id='type-id-7' id='type-id-148'/>
    </array-type-def>
    <qualified-type-def type-id='type-id-144' const='yes' id='type-id-149'/>
    <pointer-type-def type-id='type-id-149' size-in-bits='64' id='type-id-150'/>
    <qualified-type-def type-id='type-id-145' const='yes' id='type-id-151'/>
    <pointer-type-def type-id='type-id-151' size-in-bits='64' id='type-id-125'/>
    <qualified-type-def type-id='type-id-147' const='yes' id='type-id-152'/>
    <pointer-type-def type-id='type-id-152' size-in-bits='64' id='type-id-122'/>
    <pointer-type-def type-id='type-id-144' size-in-bits='64' id='type-id-99'/>
    <pointer-type-def type-id='type-id-99' size-in-bits='64' id='type-id-153'/>
    <pointer-type-def type-id='type-id-146' size-in-bits='64' id='type-id-111'/>
    <pointer-type-def type-id='type-id-40' size-in-bits='64' id='type-id-46'/>
    <function-decl name='kiln_buffer_create' mangled-name='kiln_buffer_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_create@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-153'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_create_async' mangled-name='kiln_buffer_create_async' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_create_async@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-153'/>
      <parameter type-id='type-id-111'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_destroy' mangled-name='kiln_buffer_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_destroy@@KILN_1'>
      <parameter type-id='type-id-99'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_buffer_counter' mangled-name='kiln_buffer_counter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_counter@@KILN_1'>
      <parameter type-id='type-id-99'/>
      <return type-id='type-id-99'/>
    </function-decl>
    <function-decl name='kiln_buffer_mip' mangled-name='kiln_buffer_mip' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_mip@@KILN_0.2'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-12'/>
      <return type-id='type-id-99'/>
    </function-decl>
    <function-decl name='kiln_buffer_describe' mangled-name='kiln_buffer_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_describe@@KILN_1'>
      <parameter type-id='type-id-150'/>
      <return type-id='type-id-125'/>
    </function-decl>
    <function-decl name='kiln_buffer_data' mangled-name='kiln_buffer_data' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_data@@KILN_1'>
      <parameter type-id='type-id-150'/>
      <return type-id='type-id-46'/>
    </function-decl>
    <class-decl name='kiln_buffer' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-143'/>
  </abi-instr>
  <abi-instr address-size='64' path='builtins.c' language='LANG_C11'>
    <enum-decl name='kiln_builtin_kind' id='type-id-154'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_TAKES_OTHER' value='0'/>
      <enumerator name='KILN_TAKES_RANGE' value='1'/>
      <enumerator name='KILN_TAKES_TEXTURE' value='2'/>
      <enumerator name='KILN_TAKES_DATA' value='3'/>
      <enumerator name='KILN_TAKES_COUNT' value='4'/>
      <enumerator name='KILN_TAKES_NUMBER' value='5'/>
      <enumerator name='KILN_TAKES_VECTOR' value='6'/>
      <enumerator name='KILN_TAKES_FLAG' value='7'/>
      <enumerator name='KILN_TAKES_CHOICE' value='8'/>
    </enum-decl>
    <class-decl name='kiln_builtin' size-in-bits='128' is-struct='yes' visibility='default' id='type-id-155'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='arguments' type-id='type-id-156' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_builtin_argument' size-in-bits='512' is-struct='yes' visibility='default' id='type-id-157'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='type-id-158' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='required' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='reads' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='112'>
        <var-decl name='writes' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='choices' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='types' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='chosen_by' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='like' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='unless' type-id='type-id-10' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_builtin' type-id='type-id-155' id='type-id-159'/>
    <typedef-decl name='kiln_builtin_argument' type-id='type-id-157' id='type-id-160'/>
    <typedef-decl name='kiln_builtin_kind' type-id='type-id-154' id='type-id-158'/>
    <qualified-type-def type-id='type-id-159' const='yes' id='type-id-161'/>
    <pointer-type-def type-id='type-id-161' size-in-bits='64' id='type-id-162'/>
    <qualified-type-def type-id='type-id-162' const='yes' id='type-id-163'/>
    <pointer-type-def type-id='type-id-163' size-in-bits='64' id='type-id-164'/>
    <pointer-type-def type-id='type-id-164' size-in-bits='64' id='type-id-165'/>
    <qualified-type-def type-id='type-id-160' const='yes' id='type-id-166'/>
    <pointer-type-def type-id='type-id-166' size-in-bits='64' id='type-id-167'/>
    <qualified-type-def type-id='type-id-167' const='yes' id='type-id-168'/>
    <pointer-type-def type-id='type-id-168' size-in-bits='64' id='type-id-156'/>
    <function-decl name='kiln_get_builtins' mangled-name='kiln_get_builtins' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_get_builtins@@KILN_0.2'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-165'/>
      <return type-id='type-id-5'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='export.c' language='LANG_C11'>
    <class-decl name='kiln_export' size-in-bits='384' is-struct='yes' visibility='default' id='type-id-169'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='memory_type' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device_uuid' type-id='type-id-170' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='driver_uuid' type-id='type-id-170' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint8_t' type-id='type-id-171' id='type-id-172'/>
    <typedef-decl name='kiln_export' type-id='type-id-169' id='type-id-173'/>
    <typedef-decl name='uint8_t' type-id='type-id-172' id='type-id-174'/>
    <array-type-def dimensions='1' type-id='type-id-174' size-in-bits='128' id='type-id-170'>
      <subrange length='16' type-id='type-id-7' id='type-id-175'/>
    </array-type-def>
    <type-decl name='unsigned char' size-in-bits='8' id='type-id-171'/>
    <pointer-type-def type-id='type-id-54' size-in-bits='64' id='type-id-176'/>
    <qualified-type-def type-id='type-id-173' const='yes' id='type-id-177'/>
    <pointer-type-def type-id='type-id-177' size-in-bits='64' id='type-id-178'/>
    <pointer-type-def type-id='type-id-178' size-in-bits='64' id='type-id-179'/>
    <pointer-type-def type-id='type-id-41' size-in-bits='64' id='type-id-180'/>
    <pointer-type-def type-id='type-id-46' size-in-bits='64' id='type-id-181'/>
    <function-decl name='kiln_buffer_map' mangled-name='kiln_buffer_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_map@@KILN_0.2'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-181'/>
      <parameter type-id='type-id-176'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_export' mangled-name='kiln_buffer_export' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_export@@KILN_0.2'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-180'/>
      <parameter type-id='type-id-179'/>
      <return type-id='type-id-5'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='kernel.c' language='LANG_C11'>
    <enum-decl name='kiln_counter_use' id='type-id-182'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_NO_COUNTER' value='0'/>
      <enumerator name='KILN_APPEND' value='1'/>
      <enumerator name='KILN_CONSUME' value='2'/>
      <enumerator name='KILN_COUNT' value='3'/>
    </enum-decl>
    <enum-decl name='kiln_language' id='type-id-183'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_BY_EXTENSION' value='0'/>
      <enumerator name='KILN_GLSL' value='1'/>
      <enumerator name='KILN_SPIRV' value='2'/>
      <enumerator name='KILN_HLSL' value='3'/>
      <enumerator name='KILN_PACKED' value='4'/>
    </enum-decl>
    <enum-decl name='kiln_resource_kind' id='type-id-184'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_STORAGE_BUFFER' value='0'/>
      <enumerator name='KILN_UNIFORM_BLOCK' value='1'/>
      <enumerator name='KILN_TYPED_BUFFER' value='2'/>
      <enumerator name='KILN_SAMPLED_TEXTURE' value='3'/>
      <enumerator name='KILN_STORAGE_TEXTURE' value='4'/>
      <enumerator name='KILN_SAMPLER' value='5'/>
    </enum-decl>
    <class-decl name='kiln_field' size-in-bits='384' is-struct='yes' visibility='default' id='type-id-185'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='aliases' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='type' type-id='type-id-6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='count' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rows' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='columns' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='offset' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='array_stride' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='row_stride' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='column_stride' type-id='type-id-12' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_interface' size-in-bits='512' is-struct='yes' visibility='default' id='type-id-186'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='group_size' type-id='type-id-23' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='resources' type-id='type-id-187' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='parameters' type-id='type-id-188' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='constants' type-id='type-id-188' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='unused' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='warnings' type-id='type-id-27' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_kernel_desc' size-in-bits='704' is-struct='yes' visibility='default' id='type-id-189'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='source' type-id='type-id-46' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='source_size' type-id='type-id-8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='language' type-id='type-id-190' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='entry' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='defines' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='include_paths' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='constants' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='sanitize' type-id='type-id-10' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_resource' size-in-bits='512' is-struct='yes' visibility='default' id='type-id-191'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='aliases' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kind' type-id='type-id-192' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='writable' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='header' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='stride' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='fields' type-id='type-id-188' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='counter' type-id='type-id-193' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='texture' type-id='type-id-141' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='format' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='raw' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='456'>
        <var-decl name='loads_mips' type-id='type-id-54' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_counter_use' type-id='type-id-182' id='type-id-193'/>
    <typedef-decl name='kiln_field' type-id='type-id-185' id='type-id-194'/>
    <typedef-decl name='kiln_interface' type-id='type-id-186' id='type-id-195'/>
    <typedef-decl name='kiln_kernel' type-id='type-id-196' id='type-id-197'/>
    <typedef-decl name='kiln_kernel_desc' type-id='type-id-189' id='type-id-198'/>
    <typedef-decl name='kiln_language' type-id='type-id-183' id='type-id-190'/>
    <typedef-decl name='kiln_name_fn' type-id='type-id-53' id='type-id-199'/>
    <typedef-decl name='kiln_resource' type-id='type-id-191' id='type-id-200'/>
    <typedef-decl name='kiln_resource_kind' type-id='type-id-184' id='type-id-192'/>
    <qualified-type-def type-id='type-id-194' const='yes' id='type-id-201'/>
    <pointer-type-def type-id='type-id-201' size-in-bits='64' id='type-id-202'/>
    <qualified-type-def type-id='type-id-202' const='yes' id='type-id-203'/>
    <pointer-type-def type-id='type-id-203' size-in-bits='64' id='type-id-188'/>
    <qualified-type-def type-id='type-id-195' const='yes' id='type-id-204'/>
    <pointer-type-def type-id='type-id-204' size-in-bits='64' id='type-id-205'/>
    <qualified-type-def type-id='type-id-197' const='yes' id='type-id-206'/>
    <pointer-type-def type-id='type-id-206' size-in-bits='64' id='type-id-207'/>
    <qualified-type-def type-id='type-id-198' const='yes' id='type-id-208'/>
    <pointer-type-def type-id='type-id-208' size-in-bits='64' id='type-id-209'/>
    <qualified-type-def type-id='type-id-200' const='yes' id='type-id-210'/>
    <pointer-type-def type-id='type-id-210' size-in-bits='64' id='type-id-211'/>
    <qualified-type-def type-id='type-id-211' const='yes' id='type-id-212'/>
    <pointer-type-def type-id='type-id-212' size-in-bits='64' id='type-id-187'/>
    <pointer-type-def type-id='type-id-197' size-in-bits='64' id='type-id-106'/>
    <pointer-type-def type-id='type-id-106' size-in-bits='64' id='type-id-213'/>
    <pointer-type-def type-id='type-id-199' size-in-bits='64' id='type-id-214'/>
    <function-decl name='kiln_kernel_load' mangled-name='kiln_kernel_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_load@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-209'/>
      <parameter type-id='type-id-213'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_kernel_load_async' mangled-name='kiln_kernel_load_async' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_load_async@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-209'/>
      <parameter type-id='type-id-213'/>
      <parameter type-id='type-id-111'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_kernel_destroy' mangled-name='kiln_kernel_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_destroy@@KILN_1'>
      <parameter type-id='type-id-106'/>
      <return type-id='type-id-40'/>
    </function-decl>
    <function-decl name='kiln_kernel_interface' mangled-name='kiln_kernel_interface' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_interface@@KILN_1'>
      <parameter type-id='type-id-207'/>
      <return type-id='type-id-205'/>
    </function-decl>
    <function-decl name='kiln_kernel_entries' mangled-name='kiln_kernel_entries' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_entries@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-209'/>
      <parameter type-id='type-id-214'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_kernel_publish' mangled-name='kiln_kernel_publish' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_publish@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-209'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <class-decl name='kiln_kernel' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-196'/>
  </abi-instr>
  <abi-instr address-size='64' path='named.c' language='LANG_C11'>
    <enum-decl name='kiln_access' id='type-id-215'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_NO_ACCESS' value='0'/>
      <enumerator name='KILN_READ_ACCESS' value='1'/>
      <enumerator name='KILN_WRITE_ACCESS' value='2'/>
    </enum-decl>
    <enum-decl name='kiln_lifetime' id='type-id-216'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_RESIDENT' value='0'/>
      <enumerator name='KILN_DURABLE' value='1'/>
    </enum-decl>
    <enum-decl name='kiln_named_kind' id='type-id-217'>
      <underlying-type type-id='type-id-3'/>
      <enumerator name='KILN_NAMED_BUFFER' value='0'/>
      <enumerator name='KILN_NAMED_KERNEL' value='1'/>
    </enum-decl>
    <class-decl name='kiln_grant' size-in-bits='128' is-struct='yes' visibility='default' id='type-id-218'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='with' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='access' type-id='type-id-219' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kiln_named' size-in-bits='640' is-struct='yes' visibility='default' id='type-id-220'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='owner' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='lifetime' type-id='type-id-221' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='grants' type-id='type-id-222' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='damage' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='buffer' type-id='type-id-125' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='file' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='version' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='changed_ns' type-id='type-id-24' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='replaced' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='584'>
        <var-decl name='mappable' type-id='type-id-54' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='kiln_access' type-id='type-id-215' id='type-id-219'/>
    <typedef-decl name='kiln_grant' type-id='type-id-218' id='type-id-223'/>
    <typedef-decl name='kiln_lifetime' type-id='type-id-216' id='type-id-221'/>
    <typedef-decl name='kiln_named' type-id='type-id-220' id='type-id-224'/>
    <typedef-decl name='kiln_named_fn' type-id='type-id-225' id='type-id-226'/>
    <typedef-decl name='kiln_named_kind' type-id='type-id-217' id='type-id-227'/>
    <qualified-type-def type-id='type-id-223' const='yes' id='type-id-228'/>
    <pointer-type-def type-id='type-id-228' size-in-bits='64' id='type-id-229'/>
    <qualified-type-def type-id='type-id-229' const='yes' id='type-id-230'/>
    <pointer-type-def type-id='type-id-230' size-in-bits='64' id='type-id-222'/>
    <qualified-type-def type-id='type-id-224' const='yes' id='type-id-231'/>
    <pointer-type-def type-id='type-id-231' size-in-bits='64' id='type-id-232'/>
    <pointer-type-def type-id='type-id-226' size-in-bits='64' id='type-id-233'/>
    <function-decl name='kiln_buffer_publish' mangled-name='kiln_buffer_publish' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_publish@@KILN_1'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-221'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_open' mangled-name='kiln_buffer_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_open@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-153'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_named_remove' mangled-name='kiln_named_remove' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_named_remove@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-227'/>
      <parameter type-id='type-id-10'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_named_share' mangled-name='kiln_named_share' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_named_share@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-227'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-10'/>
      <parameter type-id='type-id-219'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_named_list' mangled-name='kiln_named_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_named_list@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-227'/>
      <parameter type-id='type-id-233'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_buffer_stat' mangled-name='kiln_buffer_stat' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_buffer_stat@@KILN_0.2'>
      <parameter type-id='type-id-99'/>
      <parameter type-id='type-id-233'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-225'>
      <parameter type-id='type-id-46'/>
      <parameter type-id='type-id-232'/>
      <return type-id='type-id-40'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='pack.c' language='LANG_C11'>
    <typedef-decl name='kiln_data_fn' type-id='type-id-107' id='type-id-234'/>
    <pointer-type-def type-id='type-id-234' size-in-bits='64' id='type-id-105'/>
    <function-decl name='kiln_kernel_files' mangled-name='kiln_kernel_files' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_files@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-209'/>
      <parameter type-id='type-id-214'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='kiln_kernel_pack' mangled-name='kiln_kernel_pack' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='kiln_kernel_pack@@KILN_1'>
      <parameter type-id='type-id-43'/>
      <parameter type-id='type-id-209'/>
      <parameter type-id='type-id-105'/>
      <parameter type-id='type-id-46'/>
      <return type-id='type-id-5'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
