; A recursive function gets the work-item from a context, and gives up when the stack is below its floor.
; RUN: WEFT_STACK_SIZE=4096 run_pass %s choose_inlining lower_recursion | FileCheck %s

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK:         [[CONTEXT:%.+]] = alloca
; CHECK:         call {{.*}} @__weft_local_id(i32 1)
; CHECK:         call void @leaf()
; CHECK:         call i32 [[DESCEND:@.+]](i32 %n, ptr [[CONTEXT]], i64 0)
; CHECK-NEXT:    getelementptr {{.*}} [[CONTEXT]], i64 [[#FLAG:]]
; CHECK:         br i1 {{%.+}}, label %overflow,
; CHECK:       overflow:
; CHECK:         store i32 1, ptr addrspace(1)
; CHECK-NEXT:    ret void
define ptx_kernel void @kernel(ptr addrspace(1) %p, i32 %n) {
  call void @leaf()
  %result = call i32 @descend(i32 %n)
  store i32 %result, ptr addrspace(1) %p
  ret void
}

; CHECK:       define internal void @leaf()
; CHECK-NEXT:    ret void
define internal void @leaf() noinline {
  ret void
}

; CHECK:       define internal i32 [[DESCEND]](i32 %0, ptr [[CONTEXT:%.+]], i64 [[GIVEN:%.+]])
; CHECK:         [[HERE:%.+]] = ptrtoint ptr %{{.+}} to i64
; CHECK-NEXT:    [[NEW:%.+]] = sub i64 [[HERE]], 4096
; CHECK-NEXT:    [[OUTERMOST:%.+]] = icmp eq i64 [[GIVEN]], 0
; CHECK-NEXT:    [[FLOOR:%.+]] = select i1 [[OUTERMOST]], i64 [[NEW]], i64 [[GIVEN]]
; CHECK-NEXT:    [[BELOW:%.+]] = icmp ult i64 [[HERE]], [[FLOOR]]
; CHECK-NEXT:    br i1 [[BELOW]], label %overflow,
; CHECK-NOT:     @__weft_local_id
; CHECK:         call i32 [[DESCEND]](i32 {{%.+}}, ptr [[CONTEXT]], i64 [[FLOOR]])
; CHECK-NEXT:    getelementptr {{.*}} [[CONTEXT]], i64 [[#FLAG]]
; CHECK:         br i1 {{%.+}}, label %overflow,
; CHECK:       overflow:
; CHECK-NEXT:    [[AT:%.+]] = getelementptr {{.*}} [[CONTEXT]], i64 [[#FLAG]]
; CHECK-NEXT:    store i32 1, ptr [[AT]]
; CHECK-NEXT:    ret i32
define internal i32 @descend(i32 %n) {
  %id = call i32 @__weft_local_id(i32 1)
  %done = icmp ule i32 %n, %id
  br i1 %done, label %end, label %deeper
deeper:
  %less = sub i32 %n, 1
  %result = call i32 @descend(i32 %less)
  ret i32 %result
end:
  ret i32 %id
}

declare i32 @__weft_local_id(i32)
