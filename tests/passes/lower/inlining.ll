; What has to be in the kernel's body is inlined whatever it asks for, and what is recursive never is.
; RUN: run_pass %s choose_inlining | FileCheck %s --check-prefixes=CHECK,GPU
; RUN: run_pass --target=x86-64 %s choose_inlining | FileCheck %s --check-prefixes=CHECK,CPU

@tile = internal addrspace(3) global i32 undef

; CHECK: define ptx_kernel void @kernel() {
; CHECK:   call void @waits(){{$}}
define ptx_kernel void @kernel() {
  call void @plain()
  call void @kept()
  call void @waits() noinline
  call void @names_local()
  call void @__clang_ocl_kern_imp_other()
  call void @recursive()
  ret void
}

; GPU: @plain() [[ALWAYS:#[0-9]+]] {
; CPU: @plain() {
define internal void @plain() {
  ret void
}

; CHECK: @kept() [[NEVER:#[0-9]+]] {
define internal void @kept() noinline {
  ret void
}

; GPU: @waits() [[ALWAYS]] {
; CPU: @waits() [[ALWAYS:#[0-9]+]] {
define internal void @waits() noinline optnone {
  call void @__weft_barrier()
  ret void
}

; CHECK: @names_local() [[ALWAYS]] {
define internal void @names_local() noinline {
  store i32 0, ptr addrspace(3) @tile
  ret void
}

; CHECK: @__clang_ocl_kern_imp_other() [[ALWAYS]] {
define internal void @__clang_ocl_kern_imp_other() noinline {
  ret void
}

; CHECK: @recursive() [[NEVER]] {
define internal void @recursive() alwaysinline {
  call void @recursive()
  ret void
}

; CHECK-DAG: attributes [[ALWAYS]] = { alwaysinline }
; CHECK-DAG: attributes [[NEVER]] = { noinline }
declare void @__weft_barrier()
