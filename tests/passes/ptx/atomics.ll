; An atomic for all devices has the system's scope from compute capability 6.0 on. No other pays for that.
; RUN: run_pass --target=sm_60 --assembly %s lower_kernel generate | FileCheck %s --check-prefixes=CHECK,SCOPES
; RUN: run_pass --target=sm_52 --assembly %s lower_kernel generate | FileCheck %s --check-prefixes=CHECK,OLD \
; RUN:   --implicit-check-not='atom{{.*}}.sys'

; The last two operands are the order, where 0 is relaxed, and the scope: 2 for the device, 3 for all devices.
declare i32 @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope(ptr addrspace(1), i32, i32, i32)
declare i64 @_Z25atomic_fetch_sub_explicitPU3AS1VU7_Atomicll12memory_order12memory_scope(ptr addrspace(1), i64, i32, i32)
declare i32 @_Z25atomic_fetch_min_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope(ptr addrspace(1), i32, i32, i32)
declare i32 @_Z25atomic_fetch_min_explicitPU3AS1VU7_Atomicjj12memory_order12memory_scope(ptr addrspace(1), i32, i32, i32)
declare float @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicff12memory_order12memory_scope(ptr addrspace(1), float, i32, i32)
declare float @_Z25atomic_fetch_add_explicitPU3AS3VU7_Atomicff12memory_order12memory_scope(ptr addrspace(3), float, i32, i32)

; CHECK-LABEL: .entry device(
; CHECK-NOT:     {{membar|fence|\.sys}}
; CHECK:         atom.global.add.u32
; CHECK-NOT:     {{membar|fence|\.sys}}
; CHECK:         ret;
define ptx_kernel void @device(ptr addrspace(1) %p) {
  call i32 @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope(ptr addrspace(1) %p, i32 1, i32 0, i32 2)
  ret void
}

; CHECK-LABEL: .entry all_devices(
; SCOPES:        atom.sys.min.s32
; SCOPES:        atom.sys.min.u32
; SCOPES:        mov.b64 [[MINUS:%rd[0-9]+]], -5;
; SCOPES:        atom.sys.add.u64 {{.*}}, [[MINUS]];
; OLD:           atom.global.min.s32
; OLD:           atom.global.min.u32
; OLD:           atom.global.add.u64 {{.*}}, -5;
define ptx_kernel void @all_devices(ptr addrspace(1) %p) {
  call i32 @_Z25atomic_fetch_min_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope(ptr addrspace(1) %p, i32 1, i32 0, i32 3)
  call i32 @_Z25atomic_fetch_min_explicitPU3AS1VU7_Atomicjj12memory_order12memory_scope(ptr addrspace(1) %p, i32 1, i32 0, i32 3)
  call i64 @_Z25atomic_fetch_sub_explicitPU3AS1VU7_Atomicll12memory_order12memory_scope(ptr addrspace(1) %p, i64 5, i32 0, i32 3)
  ret void
}

; CHECK-LABEL: .entry acquire_release(
; CHECK:         membar.gl;
; CHECK:         atom.global.add.u32
; CHECK:         membar.gl;
define ptx_kernel void @acquire_release(ptr addrspace(1) %p) {
  call i32 @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope(ptr addrspace(1) %p, i32 1, i32 4, i32 2)
  ret void
}

; CHECK-LABEL: .entry system_fences(
; CHECK:         membar.sys;
; CHECK:         atom.
; CHECK:         membar.sys;
define ptx_kernel void @system_fences(ptr addrspace(1) %p) {
  call i32 @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope(ptr addrspace(1) %p, i32 1, i32 4, i32 3)
  ret void
}

; The addition of floats flushes subnormals in global memory, so a tiny addend takes a loop.
; CHECK-LABEL: .entry ordinary_addend(
; CHECK-NOT:     .cas
; CHECK:         atom.global.add.f32
; CHECK-NOT:     .cas
define ptx_kernel void @ordinary_addend(ptr addrspace(1) %p) {
  call float @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicff12memory_order12memory_scope(ptr addrspace(1) %p, float -1.0, i32 0, i32 2)
  ret void
}

; CHECK-LABEL: .entry tiny_addend(
; CHECK-NOT:     atom{{.*}}.add
; CHECK:         atom{{.*}}.cas.b32
; CHECK-NOT:     atom{{.*}}.add
define ptx_kernel void @tiny_addend(ptr addrspace(1) %p) {
  call float @_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicff12memory_order12memory_scope(ptr addrspace(1) %p, float 0x3810000000000000, i32 0, i32 2)
  ret void
}

; Local memory neither flushes nor is seen by another device.
; CHECK-LABEL: .entry local(
; CHECK-NOT:     {{\.cas|\.sys}}
; CHECK:         atom.shared.add.f32
; CHECK-NOT:     {{\.cas|\.sys}}
define ptx_kernel void @local(ptr addrspace(3) %p, float %x) {
  call float @_Z25atomic_fetch_add_explicitPU3AS3VU7_Atomicff12memory_order12memory_scope(ptr addrspace(3) %p, float %x, i32 0, i32 3)
  ret void
}
