; to_global and its kin give the pointer if it leads there, and otherwise null.
; RUN: run_pass %s lower_pointer_queries | FileCheck %s

; CHECK-LABEL: @global(
; CHECK-NEXT:    [[IS:%.+]] = call i1 @llvm.nvvm.isspacep.global(ptr %p)
; CHECK-NEXT:    [[CAST:%.+]] = addrspacecast ptr %p to ptr addrspace(1)
; CHECK-NEXT:    select i1 [[IS]], ptr addrspace(1) [[CAST]], ptr addrspace(1) null
define ptr addrspace(1) @global(ptr %p) {
  %q = call ptr addrspace(1) @__to_global(ptr %p)
  ret ptr addrspace(1) %q
}

; CHECK-LABEL: @private(
; CHECK-DAG:     [[LOCAL:%.+]] = call i1 @llvm.nvvm.isspacep.shared(ptr %p)
; CHECK-DAG:     [[GLOBAL:%.+]] = call i1 @llvm.nvvm.isspacep.global(ptr %p)
; CHECK:         [[EITHER:%.+]] = or i1 [[LOCAL]], [[GLOBAL]]
; CHECK-NEXT:    [[NEITHER:%.+]] = xor i1 [[EITHER]], true
; CHECK-NEXT:    select i1 [[NEITHER]], ptr %p, ptr null
define ptr @private(ptr %p) {
  %q = call ptr @__to_private(ptr %p)
  ret ptr %q
}

; CHECK-LABEL: @fence(
; CHECK-NEXT:    ret i32 3
define i32 @fence(ptr %p) {
  %flags = call i32 @_Z9get_fencePv(ptr %p)
  ret i32 %flags
}

; A function of that name with another type is not the built-in.
; CHECK-LABEL: @namesake(
; CHECK-NEXT:    call i32 @__to_local(ptr %p)
define i32 @namesake(ptr %p) {
  %n = call i32 @__to_local(ptr %p)
  ret i32 %n
}

declare ptr addrspace(1) @__to_global(ptr)
declare ptr @__to_private(ptr)
declare i32 @__to_local(ptr)
declare i32 @_Z9get_fencePv(ptr)
