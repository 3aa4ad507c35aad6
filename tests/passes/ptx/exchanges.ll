; Exchanges become the warp's shuffles, votes and reductions, each with the exchange's mask.
; RUN: run_pass --target=sm_80 --local-size=64 %s ptx_replace_exchanges \
; RUN:   | FileCheck %s --check-prefixes=CHECK,REDUX,WHOLE
; RUN: run_pass --target=sm_75 --local-size=48 %s ptx_replace_exchanges \
; RUN:   | FileCheck %s --check-prefixes=CHECK,OLD,PARTIAL

; The operands are the kind, value, operand, combiner, identity and mask: see ir/exchange.h.
declare i32 @__weft_exchange_i32(i32, i32, i32, i32, i32, i32) convergent
declare i64 @__weft_exchange_i64(i32, i64, i32, i32, i64, i32) convergent
declare float @__weft_exchange_f32(i32, float, i32, i32, float, i32) convergent
declare void @__weft_exchange_barrier(i32) convergent
declare void @use(...)

; CHECK-LABEL: @members(
; WHOLE-NEXT:    @use(i32 -1)
; PARTIAL-NEXT:  [[ACTIVE:%.+]] = call i32 @llvm.nvvm.activemask()
; PARTIAL-NEXT:  @use(i32 [[ACTIVE]])
define ptx_kernel void @members() {
  %members = call i32 @__weft_exchange_i32(i32 0, i32 1, i32 0, i32 0, i32 0, i32 0)
  call void (...) @use(i32 %members)
  ret void
}

; CHECK-LABEL: @simple(
; CHECK:         [[TRUTH:%.+]] = icmp ne i32 %x, 0
; CHECK-NEXT:    [[BALLOT:%.+]] = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 [[TRUTH]])
; CHECK-NEXT:    @llvm.nvvm.shfl.sync.up.i32(i32 %mask, i32 %x, i32 %lane, i32 0)
; CHECK-NEXT:    @llvm.nvvm.shfl.sync.down.i32(i32 %mask, i32 %x, i32 %lane, i32 31)
; CHECK-COUNT-2: @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %{{.+}}, i32 %lane, i32 31)
; CHECK:         @llvm.nvvm.bar.warp.sync(i32 %mask)
; CHECK-NEXT:    @use(i32 [[BALLOT]], i32 %mask,
define ptx_kernel void @simple(i32 %mask, i32 %x, i64 %long, i32 %lane) {
  %ballot = call i32 @__weft_exchange_i32(i32 2, i32 %x, i32 0, i32 0, i32 0, i32 %mask)
  %all = call i32 @__weft_exchange_i32(i32 2, i32 1, i32 0, i32 0, i32 0, i32 %mask)
  %up = call i32 @__weft_exchange_i32(i32 5, i32 %x, i32 %lane, i32 0, i32 0, i32 %mask)
  %down = call i32 @__weft_exchange_i32(i32 6, i32 %x, i32 %lane, i32 0, i32 0, i32 %mask)
  %wide = call i64 @__weft_exchange_i64(i32 3, i64 %long, i32 %lane, i32 0, i64 0, i32 %mask)
  call void @__weft_exchange_barrier(i32 %mask)
  call void (...) @use(i32 %ballot, i32 %all, i32 %up, i32 %down, i64 %wide)
  ret void
}

; CHECK-LABEL: @maximum(
; REDUX-NEXT:    call i32 @llvm.nvvm.redux.sync.umax(i32 %x, i32 -1)
; OLD-COUNT-5:   call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1,
; OLD-NEXT:      call i32 @llvm.umax.i32(
; CHECK-NEXT:    @use(
define ptx_kernel void @maximum(i32 %x) {
  %most = call i32 @__weft_exchange_i32(i32 7, i32 %x, i32 32, i32 5, i32 0, i32 -1)
  call void (...) @use(i32 %most)
  ret void
}

; No card reduces a cluster at once.
; CHECK-LABEL: @cluster(
; CHECK:         [[FAR:%.+]] = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %x, i32 2, i32 31)
; CHECK-NEXT:    [[PAIR:%.+]] = add i32 %x, [[FAR]]
; CHECK-NEXT:    [[NEAR:%.+]] = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 [[PAIR]], i32 1, i32 31)
; CHECK-NEXT:    [[SUM:%.+]] = add i32 [[PAIR]], [[NEAR]]
; CHECK-NEXT:    @use(i32 [[SUM]])
define ptx_kernel void @cluster(i32 %x) {
  %sum = call i32 @__weft_exchange_i32(i32 7, i32 %x, i32 4, i32 0, i32 0, i32 -1)
  call void (...) @use(i32 %sum)
  ret void
}

; A butterfly would read from idle lanes, so it is only for a full mask.
; CHECK-LABEL: @some_lanes(
; CHECK:         [[IS_FULL:%.+]] = icmp eq i32 %mask, -1
; CHECK-NEXT:    br i1 [[IS_FULL]], label %[[FULL:.+]], label %[[SOME:.+]]
; CHECK:       {{^}}[[FULL]]:
; CHECK-COUNT-5: @llvm.nvvm.shfl.sync.bfly.i32(i32 -1,
; CHECK:       {{^}}[[SOME]]:
; CHECK-NOT:     bfly
; CHECK:         @llvm.nvvm.shfl.sync.idx.i32(i32 %mask,
; CHECK-NOT:     bfly
; CHECK:         @use(
define ptx_kernel void @some_lanes(i32 %mask, float %x) {
  %sum = call float @__weft_exchange_f32(i32 7, float %x, i32 32, i32 0, float 0.0, i32 %mask)
  call void (...) @use(float %sum)
  ret void
}

; Subtracting a lane's own value would round, so the sums move up a lane and the first gets the identity.
; CHECK-LABEL: @exclusive_scan(
; CHECK:         @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %{{.+}}, i32 16, i32 0)
; CHECK-NOT:     fsub
; CHECK:         @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %{{.+}}, i32 1, i32 0)
; CHECK:         select i1 %{{.+}}, float 0.000000e+00,
define ptx_kernel void @exclusive_scan(float %x) {
  %sum = call float @__weft_exchange_f32(i32 9, float %x, i32 0, i32 0, float 0.0, i32 -1)
  call void (...) @use(float %sum)
  ret void
}
