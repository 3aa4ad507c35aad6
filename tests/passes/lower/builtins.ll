; The built-ins that are called get bodies, and relaxed ones only if every function of the program allows that.
; RUN: run_pass --kernel=exact %s builtins_link | FileCheck %s
; RUN: run_pass %s lower_kernel llvm:always-inline,globaldce | FileCheck %s --check-prefix=RELAXED

; A work-item function, a symbol that disagrees with its type and an unknown one stay undefined.
; CHECK-DAG: define internal float @_Z3sinf(
; CHECK-DAG: declare i64 @_Z13get_global_idj(i32)
; CHECK-DAG: declare float @_Z3cosf(i32)
; CHECK-DAG: declare float @_Z7unknownf(float)

; RELAXED-LABEL: define void @exact(
; RELAXED-NOT:     sin.approx
define ptx_kernel void @exact(ptr addrspace(1) %p, float %x) {
  %y = call float @_Z3sinf(float %x)
  store float %y, ptr addrspace(1) %p
  call i64 @_Z13get_global_idj(i32 0)
  call float @_Z3cosf(i32 0)
  call float @_Z7unknownf(float %x)
  ret void
}

; RELAXED-LABEL: define void @relaxed(
; RELAXED:         sin.approx
define ptx_kernel void @relaxed(ptr addrspace(1) %p, float %x) "weft-relaxed-math" {
  %y = call float @_Z3sinf(float %x)
  store float %y, ptr addrspace(1) %p
  ret void
}

; RELAXED-LABEL: define void @mixed(
; RELAXED-NOT:     sin.approx
define ptx_kernel void @mixed(ptr addrspace(1) %p, float %x) "weft-relaxed-math" {
  %y = call float @strict(float %x)
  store float %y, ptr addrspace(1) %p
  ret void
}

define internal float @strict(float %x) {
  %y = call float @_Z3sinf(float %x)
  ret float %y
}

declare float @_Z3sinf(float)
declare float @_Z3cosf(i32)
declare float @_Z7unknownf(float)
declare i64 @_Z13get_global_idj(i32)
