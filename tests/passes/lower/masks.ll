; Each exchange gets the mask of the work-items that the source's structure brings to it together.
; RUN: run_pass %s assign_masks | FileCheck %s

; An exchange's first operand is its kind: 0 for the members, 1 for a vote and 2 for a ballot. The last is its mask.
declare i32 @__weft_exchange_i32(i32, i32, i32, i32, i32, i32) convergent

; CHECK-LABEL: @branch(
; CHECK:         [[ALL:%.+]] = call i32 @__weft_exchange_i32(i32 0,
; CHECK:         [[TAKES:%.+]] = zext i1 {{%.+}} to i32
; CHECK-NEXT:    [[SOME:%.+]] = call i32 @__weft_exchange_i32(i32 1, i32 [[TAKES]], {{.*}}, i32 [[ALL]])
; CHECK-NEXT:    br i1 %c,
; CHECK:         %inside = call {{.*}}, i32 [[SOME]])
; CHECK-NOT:     call
; CHECK:         %after = call {{.*}}, i32 [[ALL]])
define ptx_kernel void @branch(i1 %c) {
  br i1 %c, label %then, label %join
then:
  %inside = call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 0)
  br label %join
join:
  %after = call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; In `if (a || b)`, those who come by either way take one vote.
; CHECK-LABEL: @either(
; CHECK:         [[ALL:%.+]] = call i32 @__weft_exchange_i32(i32 0,
; CHECK-NOT:     call
; CHECK:         phi i32
; CHECK:         [[SOME:%.+]] = call i32 @__weft_exchange_i32(i32 1, {{.*}}, i32 [[ALL]])
; CHECK-NOT:     call
; CHECK:         %inside = call {{.*}}, i32 [[SOME]])
define ptx_kernel void @either(i1 %a, i1 %b) {
  br i1 %a, label %then, label %second
second:
  br i1 %b, label %then, label %end
then:
  %inside = call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 0)
  br label %end
end:
  ret void
}

; An exchange before a `break` involves only those who leave in that iteration. All meet again after the loop.
; CHECK-LABEL: @loop(
; CHECK:         [[ALL:%.+]] = call i32 @__weft_exchange_i32(i32 0,
; CHECK:         [[STAYING:%.+]] = call i32 @__weft_exchange_i32(i32 1, {{.*}}, i32 [[TURN:%.+]])
; CHECK:       header:
; CHECK-NEXT:    [[TURN]] = phi i32 [ [[STAYING]], %{{.+}} ], [ [[ALL]], %entry ]
; CHECK:         [[LEAVING:%.+]] = call i32 @__weft_exchange_i32(i32 1, {{.*}}, i32 [[TURN]])
; CHECK-NEXT:    br i1 %done,
; CHECK:         call i32 @__weft_exchange_i32(i32 2, {{.*}}, i32 [[LEAVING]])
; CHECK:         %after = call {{.*}}, i32 [[ALL]])
define ptx_kernel void @loop() {
entry:
  br label %header
header:
  %done = call i1 @is_done()
  br i1 %done, label %break, label %latch
break:
  call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 0)
  br label %end
latch:
  br label %header
end:
  %after = call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; A function has the mask of its call. One without an exchange needs none, nor a vote at the branch before it.
; CHECK-LABEL: define ptx_kernel void @calls(
; CHECK:         [[ALL:%.+]] = call i32 @__weft_exchange_i32(i32 0,
; CHECK-NOT:     @__weft_exchange
; CHECK:         call void @plain()
; CHECK-NOT:     @__weft_exchange
; CHECK:         call void @helper(i32 [[ALL]])
; CHECK:       define internal void @helper(i32 [[MASK:%.+]])
; CHECK:         %inside = call {{.*}}, i32 [[MASK]])
define ptx_kernel void @calls(i1 %c) {
  br i1 %c, label %then, label %join
then:
  call void @plain()
  br label %join
join:
  call void @helper()
  ret void
}

define internal void @helper() {
  %inside = call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 0)
  ret void
}

define internal void @plain() {
  ret void
}

declare i1 @is_done()
