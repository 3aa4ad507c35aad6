; A vote on which work-items that are together cannot differ gives way to its own mask.
; RUN: run_pass %s simplify_masks | FileCheck %s

; An exchange's first operand is its kind: 0 for the members, 1 for a vote, 2 for a ballot and 3 for a shuffle.
declare i32 @__weft_exchange_i32(i32, i32, i32, i32, i32, i32) convergent

; CHECK-LABEL: @values(
; CHECK: call void @uniform(i32 %mask, i32 %mask, i32 %mask, i32 %mask)
; CHECK: call void @varying(i32 %on_item, i32 %on_gather, i32 %on_volatile)
define ptx_kernel void @values(i32 %mask, i32 %argument, ptr addrspace(1) %p) {
  %wide_group = call i64 @_Z12get_group_idj(i32 0)
  %group = trunc i64 %wide_group to i32
  %wide_item = call i64 @_Z12get_local_idj(i32 0)
  %item = trunc i64 %wide_item to i32
  %ballot = call i32 @__weft_exchange_i32(i32 2, i32 %item, i32 0, i32 0, i32 0, i32 %mask)
  %broadcast = call i32 @__weft_exchange_i32(i32 3, i32 %item, i32 %argument, i32 0, i32 0, i32 %mask)
  %gather = call i32 @__weft_exchange_i32(i32 3, i32 %item, i32 %item, i32 0, i32 0, i32 %mask)
  %volatile = load volatile i32, ptr addrspace(1) %p

  %on_argument = call i32 @__weft_exchange_i32(i32 1, i32 %argument, i32 0, i32 0, i32 0, i32 %mask)
  %on_group = call i32 @__weft_exchange_i32(i32 1, i32 %group, i32 0, i32 0, i32 0, i32 %mask)
  %on_ballot = call i32 @__weft_exchange_i32(i32 1, i32 %ballot, i32 0, i32 0, i32 0, i32 %mask)
  %on_broadcast = call i32 @__weft_exchange_i32(i32 1, i32 %broadcast, i32 0, i32 0, i32 0, i32 %mask)
  call void @uniform(i32 %on_argument, i32 %on_group, i32 %on_ballot, i32 %on_broadcast)

  %on_item = call i32 @__weft_exchange_i32(i32 1, i32 %item, i32 0, i32 0, i32 0, i32 %mask)
  %on_gather = call i32 @__weft_exchange_i32(i32 1, i32 %gather, i32 0, i32 0, i32 0, i32 %mask)
  %on_volatile = call i32 @__weft_exchange_i32(i32 1, i32 %volatile, i32 0, i32 0, i32 0, i32 %mask)
  call void @varying(i32 %on_item, i32 %on_gather, i32 %on_volatile)
  ret void
}

; A counter is uniform within an iteration, but not after a loop that work-items leave at different times. The loop
; keeps an exchange in the place of its vote.
; CHECK-LABEL: @counter(
; CHECK:       loop:
; CHECK:         call void @use(i32 %mask)
; CHECK:         call i32 @__weft_exchange_i32(i32 0,
; CHECK:       end:
; CHECK:         call void @use(i32 %after)
define ptx_kernel void @counter(i32 %mask) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %within = call i32 @__weft_exchange_i32(i32 1, i32 %i, i32 0, i32 0, i32 0, i32 %mask)
  call void @use(i32 %within)
  %next = add i32 %i, 1
  %done = call i1 @is_done()
  br i1 %done, label %end, label %loop
end:
  %after = call i32 @__weft_exchange_i32(i32 1, i32 %i, i32 0, i32 0, i32 0, i32 %mask)
  call void @use(i32 %after)
  ret void
}

declare i64 @_Z12get_group_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i1 @is_done()
declare void @use(i32)
declare void @uniform(i32, i32, i32, i32)
declare void @varying(i32, i32, i32)
