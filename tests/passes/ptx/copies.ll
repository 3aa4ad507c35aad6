; A large copy or fill of known size becomes a loop over the widest word that its size and both alignments allow.
; RUN: run_pass %s ptx_expand_copies | FileCheck %s

; CHECK-LABEL: @copy(
; CHECK:         [[AT:%.+]] = phi i64 [ 0, %{{.+}} ], [ [[NEXT:%.+]], %[[LOOP:.+]] ]
; CHECK-NEXT:    [[FROM:%.+]] = getelementptr inbounds i8, ptr addrspace(1) %from, i64 [[AT]]
; CHECK-NEXT:    [[WORD:%.+]] = load <4 x i32>, ptr addrspace(1) [[FROM]], align 16
; CHECK-NEXT:    [[TO:%.+]] = getelementptr inbounds i8, ptr %to, i64 [[AT]]
; CHECK-NEXT:    store <4 x i32> [[WORD]], ptr [[TO]], align 16
; CHECK-NEXT:    [[NEXT]] = add nuw i64 [[AT]], 16
; CHECK-NEXT:    [[MORE:%.+]] = icmp ult i64 [[NEXT]], 256
; CHECK-NEXT:    br i1 [[MORE]], label %[[LOOP]],
; CHECK-NOT:     memcpy
define void @copy(ptr %to, ptr addrspace(1) %from) {
  call void @llvm.memcpy.p0.p1.i64(ptr align 64 %to, ptr addrspace(1) align 32 %from, i64 256, i1 false)
  ret void
}

; CHECK-LABEL: @narrower(
; CHECK:         load i32, {{.*}}, align 4
; CHECK:         store <2 x i32> {{.*}}, align 8
; CHECK:         store i16 {{.*}}, align 2
define void @narrower(ptr %to, ptr %from, i8 %byte) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 4 %from, i64 256, i1 false)
  call void @llvm.memset.p0.i64(ptr align 8 %to, i8 %byte, i64 256, i1 false)
  call void @llvm.memset.p0.i64(ptr align 16 %to, i8 %byte, i64 258, i1 false)
  ret void
}

; These are small, unaligned, of unknown size, volatile, and overlapping.
; CHECK-LABEL: @left_alone(
; CHECK-COUNT-4: call void @llvm.memcpy
; CHECK-NEXT:    call void @llvm.memmove
define void @left_alone(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 64, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr %from, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 %size, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 256, i1 true)
  call void @llvm.memmove.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 256, i1 false)
  ret void
}
