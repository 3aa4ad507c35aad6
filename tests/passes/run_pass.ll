; run_pass itself. Each dump can be read back, and gives the same code when the remaining steps are run on it.
; RUN: mkdir %t/gpu %t/cpu
; RUN: WEFT_DUMP=%t/gpu run_pass --assembly %s complete_program lower_kernel generate > %t/whole
; RUN: FileCheck %s --check-prefix=PTX < %t/whole
; RUN: run_pass --assembly %t/gpu/*-checked.ll lower_kernel generate | diff %t/whole -
; RUN: run_pass --assembly %t/gpu/*-lowered.ll generate | diff %t/whole -
; RUN: run_pass --assembly - ptx_mark_read_only_buffers < %t/gpu/*-optimized.ll | FileCheck %s --check-prefix=PTX
; PTX: .entry copy(
; PTX: ld.global.nc.b32

; RUN: WEFT_DUMP=%t/cpu run_pass --target=x86-64-v3 --assembly %s lower_kernel generate \
; RUN:   | FileCheck %s --check-prefix=X86
; RUN: for dump in %t/*/*.ll; do run_pass "$dump" llvm:instsimplify > /dev/null; done
; X86: kernel.copy:
; X86: %ymm
; X86: # scratch_size: 0

; RUN: (echo 'define void @f() { ret i32 0 }' | run_pass - 2>&1 || echo "status $?") \
; RUN:   | FileCheck %s --check-prefix=SYNTAX
; SYNTAX: <stdin>:1:{{[0-9]+}}: error: value doesn't match function result type
; SYNTAX: status 1

; RUN: not run_pass --kernel=absent %s lower_kernel 2>&1 | FileCheck %s --check-prefix=KERNEL
; KERNEL: error: {{.*}} has no such kernel

; RUN: not run_pass %s absent 2>&1 | FileCheck %s --check-prefix=PASS
; PASS: there is no pass 'absent'

define ptx_kernel void @copy(ptr addrspace(1) noalias %in, ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr i32, ptr addrspace(1) %in, i64 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %value = load i32, ptr addrspace(1) %from
  store i32 %value, ptr addrspace(1) %to
  ret void
}

declare i64 @_Z13get_global_idj(i32)
