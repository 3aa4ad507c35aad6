; The constants of an index come to its top, where the back end makes them offsets, unless a step may wrap.
; RUN: run_pass %s ptx_expose_offsets | FileCheck %s

; The indices are 8i + 8 and 8i + 24.
; CHECK-LABEL: @exact(
; CHECK:         [[SCALED:%.+]] = mul nuw i32 %i, 8
; CHECK-NEXT:    [[WIDE:%.+]] = zext i32 [[SCALED]] to i64
; CHECK-NEXT:    [[INDEX:%.+]] = add i64 [[WIDE]], 8
; CHECK-NEXT:    %p1 = getelementptr i32, ptr addrspace(1) %p, i64 [[INDEX]]
; CHECK:         [[INDEX:%.+]] = add i64 [[WIDE]], 24
; CHECK-NEXT:    %p2 = getelementptr i32, ptr addrspace(1) %p, i64 [[INDEX]]
define ptx_kernel void @exact(ptr addrspace(1) %p, i32 %i) {
  %sum1 = or disjoint i32 %i, 1
  %index1 = shl nuw i32 %sum1, 3
  %wide1 = zext i32 %index1 to i64
  %p1 = getelementptr i32, ptr addrspace(1) %p, i64 %wide1
  store i32 1, ptr addrspace(1) %p1
  %sum2 = add nuw i32 %i, 3
  %index2 = mul nuw i32 %sum2, 8
  %wide2 = zext i32 %index2 to i64
  %p2 = getelementptr i32, ptr addrspace(1) %p, i64 %wide2
  store i32 2, ptr addrspace(1) %p2
  ret void
}

; CHECK-LABEL: @inexact(
; CHECK:         getelementptr i32, ptr addrspace(1) %p, i64 %wide_sum
; CHECK:         getelementptr i32, ptr addrspace(1) %p, i64 %wide_bits
; CHECK:         getelementptr i32, ptr addrspace(1) %p, i64 %wide_product
; CHECK:         getelementptr i32, ptr addrspace(1) %p, i64 %signed
define ptx_kernel void @inexact(ptr addrspace(1) %p, i32 %i) {
  %sum = add nsw i32 %i, 1
  %wide_sum = zext i32 %sum to i64
  %p1 = getelementptr i32, ptr addrspace(1) %p, i64 %wide_sum
  %bits = or i32 %i, 2
  %wide_bits = zext i32 %bits to i64
  %p2 = getelementptr i32, ptr addrspace(1) %p, i64 %wide_bits
  %exact = add nuw i32 %i, 3
  %product = mul i32 %exact, 5
  %wide_product = zext i32 %product to i64
  %p3 = getelementptr i32, ptr addrspace(1) %p, i64 %wide_product
  %signed = sext i32 %exact to i64
  %p4 = getelementptr i32, ptr addrspace(1) %p, i64 %signed
  call void (...) @use(ptr addrspace(1) %p1, ptr addrspace(1) %p2, ptr addrspace(1) %p3, ptr addrspace(1) %p4)
  ret void
}

; In the pipeline, two accesses then share one address.
; RUN: run_pass --kernel=neighbours --assembly --local-size=64 --aligned %s generate | FileCheck %s --check-prefix=PTX
; PTX:      st.global.b32 [[[BASE:%rd[0-9]+]]+12], 1;
; PTX-NEXT: st.global.b32 [[[BASE]]+36], 2;
define ptx_kernel void @neighbours(ptr addrspace(1) %p, i32 range(i32 0, 1024) %i, i32 range(i32 0, 1024) %j) {
  %first = shl nuw i32 %i, 2
  %second = or disjoint i32 %first, 1
  %row1 = add nuw i32 %second, %j
  %index1 = mul nuw i32 %row1, 3
  %wide1 = zext i32 %index1 to i64
  %p1 = getelementptr i32, ptr addrspace(1) %p, i64 %wide1
  store i32 1, ptr addrspace(1) %p1
  %fourth = or disjoint i32 %first, 3
  %row2 = add nuw i32 %fourth, %j
  %index2 = mul nuw i32 %row2, 3
  %wide2 = zext i32 %index2 to i64
  %p2 = getelementptr i32, ptr addrspace(1) %p, i64 %wide2
  store i32 2, ptr addrspace(1) %p2
  ret void
}

declare void @use(...)
