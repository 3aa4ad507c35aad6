; Division and roots are approximate where OpenCL allows it, and no fact about a launch lets a compiler fold them.
; RUN: run_pass %s ptx_fix_approximations | FileCheck %s
; RUN: run_pass --kernel=divide --relaxed-math %s ptx_fix_approximations | FileCheck %s --check-prefix=RELAXED
; RUN: run_pass --kernel=linked %s lower_kernel | FileCheck %s --check-prefix=LINKED --implicit-check-not=div.full

; CHECK-LABEL: @divide(
; CHECK-NEXT:    [[A:%.+]] = call float @__weft_opaque{{.*}}(float %a)
; CHECK-NEXT:    call float @llvm.nvvm.div.full(float [[A]], float 3.0
; CHECK-NEXT:    [[A:%.+]] = call float @__weft_opaque{{.*}}(float %a)
; CHECK-NEXT:    call float @llvm.nvvm.sqrt.approx.f(float [[A]])
; CHECK-NEXT:    fdiv float %a, 4.0
; CHECK-NEXT:    %exact = fdiv float %a, 3.0
; CHECK-NEXT:    %double = fdiv double %d, 3.0
; RELAXED:       call float @llvm.nvvm.div.full(float %a, float 3.0
define ptx_kernel void @divide(float %a, double %d) {
  %quotient = fdiv float %a, 3.0, !fpmath !0
  %root = call float @llvm.sqrt.f32(float %a)
  %quarter = fdiv float %a, 4.0, !fpmath !0
  %exact = fdiv float %a, 3.0
  %double = fdiv double %d, 3.0, !fpmath !0
  ret void
}

; CHECK-LABEL: @flushing(
; CHECK-COUNT-2: call float @llvm.nvvm.div.full.ftz(
define ptx_kernel void @flushing(<2 x float> %a, <2 x float> %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %quotient = fdiv <2 x float> %a, %b, !fpmath !0
  ret void
}

; CHECK-LABEL: @rounded(
; CHECK-NEXT:    %quotient = fdiv float %a, %b
; CHECK-NEXT:    %root = call float @llvm.sqrt.f32(float %a)
define ptx_kernel void @rounded(float %a, float %b) "weft-exact-divide" {
  %quotient = fdiv float %a, %b, !fpmath !0
  %root = call float @llvm.sqrt.f32(float %a)
  ret void
}

; One function that was compiled for correct rounding is enough for the whole kernel.
; LINKED: fdiv float
define ptx_kernel void @linked(ptr addrspace(1) %p, float %a) {
  %root = call float @strict(float %a)
  %quotient = fdiv float %a, %root, !fpmath !0
  store float %quotient, ptr addrspace(1) %p
  ret void
}

define internal float @strict(float %a) "weft-exact-divide" {
  %root = call float @llvm.sqrt.f32(float %a)
  ret float %root
}

; An operand that a fact has made constant is combined with a zero from the launch_info. One that varies is not.
; RUN: run_pass --kernel=facts --local-size=64 --integers=3 %s lower_kernel generate | FileCheck %s --check-prefix=KNOWN
; RUN: run_pass --kernel=facts %s lower_kernel generate | FileCheck %s --check-prefix=GENERAL
; KNOWN:        [[ZERO:%.+]] = load i32, ptr %
; KNOWN-NEXT:   [[BITS:%.+]] = xor i32 [[#0x40400000]], [[ZERO]]
; KNOWN-NEXT:   [[THREE:%.+]] = bitcast i32 [[BITS]] to float
; KNOWN-NEXT:   call float @llvm.nvvm.div.full(float %{{.+}}, float [[THREE]])
; GENERAL-NOT:  xor
; GENERAL:      call float @llvm.nvvm.div.full(float %{{.+}}, float %b)
define ptx_kernel void @facts(ptr addrspace(1) %p, float %a, i32 %n) {
  %b = sitofp i32 %n to float
  %quotient = fdiv float %a, %b, !fpmath !0
  store float %quotient, ptr addrspace(1) %p
  ret void
}

!0 = !{float 2.5}
