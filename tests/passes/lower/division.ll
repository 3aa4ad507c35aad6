; No integer division is left with a divisor of 0, nor a signed one with -1. ptx/builtins.ll has the GPU's form.
; RUN: run_pass --target=x86-64 %s guard_divisions | FileCheck %s

; CHECK-LABEL: @unsigned(
; CHECK-NEXT:    [[B:%.+]] = freeze <2 x i32> %b
; CHECK-NEXT:    [[ZERO:%.+]] = icmp eq <2 x i32> [[B]], zeroinitializer
; CHECK-NEXT:    [[SAFE:%.+]] = select <2 x i1> [[ZERO]], <2 x i32> splat (i32 1), <2 x i32> [[B]]
; CHECK-NEXT:    %r = urem <2 x i32> %a, [[SAFE]]
define <2 x i32> @unsigned(<2 x i32> %a, <2 x i32> %b) {
  %r = urem <2 x i32> %a, %b
  ret <2 x i32> %r
}

; CHECK-LABEL: @signed(
; CHECK-NEXT:    [[B:%.+]] = freeze i32 %b
; CHECK-NEXT:    [[ZERO:%.+]] = icmp eq i32 [[B]], 0
; CHECK-NEXT:    [[MINUS:%.+]] = icmp eq i32 [[B]], -1
; CHECK-NEXT:    [[UNSAFE:%.+]] = or i1 [[ZERO]], [[MINUS]]
; CHECK-NEXT:    [[SAFE:%.+]] = select i1 [[UNSAFE]], i32 1, i32 [[B]]
; CHECK-NEXT:    [[QUOTIENT:%.+]] = sdiv i32 %a, [[SAFE]]
; CHECK-NEXT:    [[NEGATED:%.+]] = sub i32 0, %a
; CHECK-NEXT:    [[RESULT:%.+]] = select i1 [[MINUS]], i32 [[NEGATED]], i32 [[QUOTIENT]]
; CHECK-NEXT:    ret i32 [[RESULT]]
define i32 @signed(i32 %a, i32 %b) {
  %q = sdiv i32 %a, %b
  ret i32 %q
}

; CHECK-LABEL: @constants(
; CHECK-NEXT:    %safe = sdiv i32 %a, 7
; CHECK-NEXT:    %largest = udiv i32 %a, -1
; CHECK-NEXT:    %zero = udiv i32 %a, 1
; CHECK-NEXT:    %minus = srem i32 %a, 1
; CHECK-NEXT:    %lane = udiv <2 x i32> %v, <i32 3, i32 1>
; CHECK-NEXT:    %real = fdiv float %x, 0.0
define void @constants(i32 %a, <2 x i32> %v, float %x) {
  %safe = sdiv i32 %a, 7
  %largest = udiv i32 %a, -1
  %zero = udiv i32 %a, 0
  %minus = srem i32 %a, -1
  %lane = udiv <2 x i32> %v, <i32 3, i32 0>
  %real = fdiv float %x, 0.0
  ret void
}
