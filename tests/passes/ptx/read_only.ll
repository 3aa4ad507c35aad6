; ld.global.nc is for buffers that nothing changes, in kernels that do not listen for other work-items.
; RUN: run_pass --assembly %s lower_kernel generate | FileCheck %s --check-prefixes=CHECK,GENERAL
; RUN: run_pass --assembly --local-size=64 --separate %s lower_kernel generate \
; RUN:   | FileCheck %s --check-prefixes=CHECK,SEPARATE

; Each kernel reads 8 bits of a constant argument, 16 of a restricted one and 32 of a plain one.
define internal void @read(ptr addrspace(1) %c, ptr addrspace(1) %r, ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %byte = load i8, ptr addrspace(1) %c
  %short = load i16, ptr addrspace(1) %r
  %int = load i32, ptr addrspace(1) %p
  store i8 %byte, ptr addrspace(1) %out
  %second = getelementptr i8, ptr addrspace(1) %out, i64 16
  store i16 %short, ptr addrspace(1) %second
  %third = getelementptr i8, ptr addrspace(1) %out, i64 32
  store i32 %int, ptr addrspace(1) %third
  ret void
}

; Neither a barrier nor an atomic whose result goes unused is listening.
; CHECK-LABEL:  .entry deaf(
; CHECK-DAG:      ld.global.nc.b8
; CHECK-DAG:      ld.global.nc.b16
; GENERAL-DAG:    ld.global.b32
; SEPARATE-DAG:   ld.global.nc.b32
define ptx_kernel void @deaf(ptr addrspace(1) %c, ptr addrspace(1) noalias %r, ptr addrspace(1) %p,
                             ptr addrspace(1) %out)
    !kernel_arg_addr_space !0 {
  call void @_Z7barrierj(i32 1)
  atomicrmw add ptr addrspace(1) %out, i64 1 monotonic
  call void @read(ptr addrspace(1) %c, ptr addrspace(1) %r, ptr addrspace(1) %p, ptr addrspace(1) %out)
  ret void
}

; CHECK-LABEL:  .entry writes(
; CHECK-DAG:      ld.global.nc.b8
; CHECK-DAG:      ld.global.b16
; GENERAL-DAG:    ld.global.b32
; SEPARATE-DAG:   ld.global.nc.b32
define ptx_kernel void @writes(ptr addrspace(1) %c, ptr addrspace(1) noalias %r, ptr addrspace(1) %p,
                               ptr addrspace(1) %out)
    !kernel_arg_addr_space !0 {
  %r1 = getelementptr i8, ptr addrspace(1) %r, i64 64
  store i8 0, ptr addrspace(1) %r1
  call void @read(ptr addrspace(1) %c, ptr addrspace(1) %r, ptr addrspace(1) %p, ptr addrspace(1) %out)
  ret void
}

; CHECK-LABEL:  .entry fences(
; CHECK-DAG:      ld.global.nc.b8
; CHECK-DAG:      ld.global.b16
; CHECK-DAG:      ld.global.b32
define ptx_kernel void @fences(ptr addrspace(1) %c, ptr addrspace(1) noalias %r, ptr addrspace(1) %p,
                               ptr addrspace(1) %out)
    !kernel_arg_addr_space !0 {
  call void @_Z9mem_fencej(i32 2)
  call void @read(ptr addrspace(1) %c, ptr addrspace(1) %r, ptr addrspace(1) %p, ptr addrspace(1) %out)
  ret void
}

; CHECK-LABEL:  .entry counts(
; CHECK-DAG:      ld.global.nc.b8
; CHECK-DAG:      ld.global.b16
; CHECK-DAG:      ld.global.b32
define ptx_kernel void @counts(ptr addrspace(1) %c, ptr addrspace(1) noalias %r, ptr addrspace(1) %p,
                               ptr addrspace(1) %out)
    !kernel_arg_addr_space !0 {
  %old = atomicrmw add ptr addrspace(1) %out, i64 1 monotonic
  store i64 %old, ptr addrspace(1) %out
  call void @read(ptr addrspace(1) %c, ptr addrspace(1) %r, ptr addrspace(1) %p, ptr addrspace(1) %out)
  ret void
}

; CHECK-LABEL:  .entry polls(
; CHECK-DAG:      ld.global.b8
; CHECK-DAG:      ld.global.b16
; CHECK-DAG:      ld.global.b32
define ptx_kernel void @polls(ptr addrspace(1) %c, ptr addrspace(1) noalias %r, ptr addrspace(1) %p,
                              ptr addrspace(1) %out)
    !kernel_arg_addr_space !0 {
  load volatile i64, ptr addrspace(1) %out
  call void @read(ptr addrspace(1) %c, ptr addrspace(1) %r, ptr addrspace(1) %p, ptr addrspace(1) %out)
  ret void
}

declare void @_Z7barrierj(i32)
declare void @_Z9mem_fencej(i32)

!0 = !{i32 2, i32 1, i32 1, i32 1}
