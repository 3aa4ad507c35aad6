; The optimiser sees neither a conversion out of range nor an unset variable. Afterwards neither costs anything.
; RUN: run_pass %s define_unset_values define_conversions llvm:instsimplify | FileCheck %s --check-prefixes=CHECK,BEFORE
; RUN: run_pass %s define_unset_values define_conversions llvm:instsimplify resolve_unset_values resolve_conversions \
; RUN:   | FileCheck %s --check-prefixes=CHECK,AFTER

; CHECK-LABEL: @conversions(
; BEFORE-NEXT:   [[SIGNED:%.+]] = call i32 @llvm.fptosi.sat.i32.f32(float %x)
; BEFORE-NEXT:   [[UNSIGNED:%.+]] = call i8 @llvm.fptoui.sat.i8.f32(float %x)
; AFTER-NEXT:    [[CAST:%.+]] = fptosi float %x to i32
; AFTER-NEXT:    [[SIGNED:%.+]] = freeze i32 [[CAST]]
; AFTER-NEXT:    [[CAST:%.+]] = fptoui float %x to i8
; AFTER-NEXT:    [[UNSIGNED:%.+]] = freeze i8 [[CAST]]
; CHECK-NEXT:    call void (...) @use(i32 [[SIGNED]], i8 [[UNSIGNED]], i8 127)
define void @conversions(float %x) {
  %signed = fptosi float %x to i32
  %unsigned = fptoui float %x to i8
  %large = fptosi float 1000.0 to i8
  call void (...) @use(i32 %signed, i8 %unsigned, i8 %large)
  ret void
}

; The program's own fill stays.
; CHECK-LABEL: @arrays(
; BEFORE:        [[BYTE:%.+]] = call i8 @weft.unset
; BEFORE-NEXT:   call void @llvm.memset{{.*}} %unset, i8 [[BYTE]], i64 400,
; CHECK-NOT:     call
; CHECK:         call void (...) @use(ptr %unset)
; CHECK-NEXT:    call void @llvm.memset{{.*}} %zeroed, i8 0, i64 400,
define void @arrays() {
  %unset = alloca [100 x i32]
  %zeroed = alloca [100 x i32]
  call void (...) @use(ptr %unset)
  call void @llvm.memset.p0.i64(ptr %zeroed, i8 0, i64 400, i1 false)
  call void (...) @use(ptr %zeroed)
  ret void
}

declare void @use(...)
