; Placeholders become special registers, barriers and fences.
; RUN: run_pass --target=sm_70 %s ptx_replace_placeholders 'llvm:function(instsimplify,simplifycfg)' \
; RUN:   | FileCheck %s --check-prefixes=CHECK,APART
; RUN: run_pass --target=sm_62 %s ptx_replace_placeholders 'llvm:function(instsimplify,simplifycfg)' | FileCheck %s

; CHECK-LABEL: @ids(
; CHECK-NEXT:    [[LOCAL:%.+]] = call range(i32 0, 8) i32 @llvm.nvvm.read.ptx.sreg.tid.y()
; CHECK-NEXT:    [[GROUP:%.+]] = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
; CHECK-NEXT:    [[NARROW:%.+]] = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
; CHECK-NEXT:    [[WIDE:%.+]] = zext i32 [[NARROW]] to i64
; CHECK-NEXT:    @use(i32 [[LOCAL]], i32 [[GROUP]], i64 [[WIDE]], ptr %last)
define ptx_kernel void @ids(ptr addrspace(1) %p, ptr %last) {
  %local = call range(i32 0, 8) i32 @__weft_local_id(i32 1)
  %group = call i32 @__weft_group_id(i32 0)
  %wide = call range(i64 0, -1) i64 @__weft_group_id_64(i32 2)
  %info = call ptr @__weft_launch_info()
  call void @use(i32 %local, i32 %group, i64 %wide, ptr %info)
  ret void
}

; CHECK-LABEL: @barrier(
; CHECK-NEXT:    call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
; CHECK-NEXT:    ret void
define ptx_kernel void @barrier() {
  call void @__weft_barrier()
  ret void
}

; Where the threads of a warp can run apart, a fence also waits for those that are together.
; CHECK-LABEL: @local_fence(
; CHECK-NEXT:    call void @llvm.nvvm.membar.cta()
; APART-NEXT:    [[MASK:%.+]] = call i32 @llvm.nvvm.activemask()
; APART-NEXT:    call void @llvm.nvvm.bar.warp.sync(i32 [[MASK]])
; CHECK-NEXT:    ret void
define ptx_kernel void @local_fence() {
  call void @__weft_fence(i32 1)
  ret void
}

; CHECK-LABEL: @global_fence(
; CHECK-NEXT:    call void @llvm.nvvm.membar.gl()
define ptx_kernel void @global_fence() {
  call void @__weft_fence(i32 3)
  ret void
}

declare i32 @__weft_local_id(i32)
declare i32 @__weft_group_id(i32)
declare i64 @__weft_group_id_64(i32)
declare ptr @__weft_launch_info()
declare void @__weft_barrier()
declare void @__weft_fence(i32)
declare void @use(i32, i32, i64, ptr)
