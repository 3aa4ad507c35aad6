; The PTX keeps clear of two faults of NVIDIA's assembler.
; RUN: run_pass --target=sm_100 --assembly %s generate | FileCheck %s --implicit-check-not=f32x2

; A store that takes the low bits of a wider register takes them from a copy.
; CHECK-LABEL: .entry narrow(
; CHECK:         add.rn.f32 [[SUM:%r[0-9]+]],
; CHECK:         { .reg .b32 %cut0; mov.b32 %cut0, [[SUM]];
; CHECK-NEXT:    st.global.b16 [{{%rd[0-9]+}}], %cut0; }
define void @narrow(ptr addrspace(1) %p, float %x) {
  %sum = fadd float %x, 1.0
  %bits = bitcast float %sum to i32
  %low = trunc i32 %bits to i16
  store i16 %low, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: .entry unaligned(
; CHECK:         add.rn.f64 [[SUM:%rd[0-9]+]],
; CHECK:         { .reg .b64 %cut0; mov.b64 %cut0, [[SUM]];
; CHECK-NEXT:    st.global.b32 [{{%rd[0-9]+}}], %cut0; }
define void @unaligned(ptr addrspace(1) %p, double %x) {
  %sum = fadd double %x, 1.0
  store double %sum, ptr addrspace(1) %p, align 4
  ret void
}

; Each element has a copy of its own. Inline assembly is the simplest way to such a store.
; CHECK-LABEL: .entry elements(
; CHECK:         { .reg .b32 %cut0; mov.b32 %cut0, %r{{[0-9]+}};
; CHECK-NEXT:    .reg .b32 %cut1; mov.b32 %cut1, %r{{[0-9]+}};
; CHECK-NEXT:    st.global.v2.b16 [{{%rd[0-9]+}}], {%cut0, %cut1}; }
define void @elements(ptr addrspace(1) %p, i32 %a, i32 %b) {
  call void asm sideeffect "st.global.v2.b16 [$0], {$1, $2};", "l,r,r"(ptr addrspace(1) %p, i32 %a, i32 %b)
  ret void
}

; The register of the address is wider than the value too, and is left alone.
; CHECK-LABEL: .entry whole(
; CHECK-NOT:     %cut
; CHECK:         st.global.b32 [{{%rd[0-9]+}}], %r{{[0-9]+}};
define void @whole(ptr addrspace(1) %p, float %x) {
  store float %x, ptr addrspace(1) %p
  ret void
}

; The assembler would fuse these two as f32x2 instructions.
; CHECK-LABEL: .entry pairs(
; CHECK:         mul.rn.f32
; CHECK:         add.rn.f32
define void @pairs(ptr addrspace(1) %p, <2 x float> %a, <2 x float> %b) {
  %product = fmul <2 x float> %a, %b
  %sum = fadd <2 x float> %product, %b
  store <2 x float> %sum, ptr addrspace(1) %p
  ret void
}
