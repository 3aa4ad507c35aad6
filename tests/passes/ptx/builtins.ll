; The back end's own forms of a dot product of bytes, a work-group's vote and the guard of a division.
; RUN: run_pass --target=sm_61 --assembly %s lower_kernel generate | FileCheck %s --check-prefixes=CHECK,DP4A
; RUN: run_pass --target=sm_60 --assembly %s lower_kernel generate | FileCheck %s --implicit-check-not=dp4a

; CHECK-LABEL: .entry dot(
; DP4A-DAG:      ld.param.b32 [[A:%r[0-9]+]], [dot_param_1];
; DP4A-DAG:      ld.param.b32 [[B:%r[0-9]+]], [dot_param_2];
; DP4A:          dp4a.u32.s32 {{%r[0-9]+}}, [[A]], [[B]],
define ptx_kernel void @dot(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %sum = call i32 @_Z20dot_4x8packed_us_intjj(i32 %a, i32 %b)
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: .entry any(
; CHECK:         setp.ne.b32 [[TRUTH:%p[0-9]+]], {{%r[0-9]+}}, 0;
; CHECK-NEXT:    bar.red.or.pred {{%p[0-9]+}}, 0, [[TRUTH]];
; CHECK-NOT:     {{bar\.|shared}}
; CHECK:         ret;
define ptx_kernel void @any(ptr addrspace(1) %p, i32 %x) {
  %any = call i32 @_Z14work_group_anyi(i32 %x)
  store i32 %any, ptr addrspace(1) %p
  ret void
}

; The guard keeps LLVM from deleting the code around a division by zero.
; CHECK-LABEL: .entry by_zero(
; CHECK:         st.global.b32
define ptx_kernel void @by_zero(ptr addrspace(1) %p, i32 %a) {
  %quotient = udiv i32 %a, 0
  store i32 %quotient, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: .entry by_seven(
; CHECK-NOT:     setp
; CHECK:         st.global.b32
define ptx_kernel void @by_seven(ptr addrspace(1) %p, i32 %a) {
  %quotient = udiv i32 %a, 7
  store i32 %quotient, ptr addrspace(1) %p
  ret void
}

; Division never traps here, so the guard hangs on a `false` that only the assembler sees.
; RUN: run_pass --kernel=by_any %s guard_divisions | FileCheck %s --check-prefix=GUARD
; GUARD:      [[B:%.+]] = freeze i32 %b
; GUARD-NEXT: [[IS_ZERO:%.+]] = icmp eq i32 [[B]], 0
; GUARD-NEXT: [[NEVER:%.+]] = call noundef i1 asm "setp.ne.u32 $0, 0, 0;", "=b"()
; GUARD-NEXT: [[BOTH:%.+]] = and i1 [[IS_ZERO]], [[NEVER]]
; GUARD-NEXT: [[DIVISOR:%.+]] = select i1 [[BOTH]], i32 1, i32 [[B]]
; GUARD-NEXT: udiv i32 %a, [[DIVISOR]]
define ptx_kernel void @by_any(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %quotient = udiv i32 %a, %b
  store i32 %quotient, ptr addrspace(1) %p
  ret void
}

declare i32 @_Z20dot_4x8packed_us_intjj(i32, i32)
declare i32 @_Z14work_group_anyi(i32)
