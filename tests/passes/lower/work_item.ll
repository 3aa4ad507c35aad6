; The work-item functions read from the launch_info whatever the facts do not give.
; RUN: run_pass %s lower_work_item_functions | FileCheck %s --check-prefixes=CHECK,GENERAL
; RUN: run_pass --local-size=64 --zero-offset --global-size=640 --dimensions=1 %s lower_work_item_functions \
; RUN:   | FileCheck %s --check-prefixes=CHECK,KNOWN --implicit-check-not=__weft_launch_info

; The offsets are those of group_offset[0] and local_size[0]. global_offset[0] comes first.
; CHECK-LABEL: @global_id(
; GENERAL:       [[IN_GRID:%.+]] = call {{.*}} i64 @__weft_group_id_64(i32 0)
; GENERAL:       getelementptr {{.*}}, i64 72
; GENERAL-NEXT:  [[FIRST_GROUP:%.+]] = load i64, {{.*}} !invariant.load
; GENERAL-NEXT:  [[GROUP:%.+]] = add nuw i64 [[IN_GRID]], [[FIRST_GROUP]]
; GENERAL:       getelementptr {{.*}}, i64 112
; GENERAL:       [[SIZE:%.+]] = zext nneg i32
; GENERAL-NEXT:  [[FIRST:%.+]] = mul nuw i64 [[GROUP]], [[SIZE]]
; GENERAL-NEXT:  call {{.*}} @__weft_local_id(i32 0)
; GENERAL-NEXT:  [[LOCAL:%.+]] = zext nneg i32
; GENERAL-NEXT:  [[IN_PIECE:%.+]] = add nuw i64 [[FIRST]], [[LOCAL]]
; GENERAL:       [[OFFSET:%.+]] = load i64,
; GENERAL-NEXT:  [[ID:%.+]] = add nuw i64 [[IN_PIECE]], [[OFFSET]]

; KNOWN-NEXT:    [[GROUP:%.+]] = call range(i32 0, [[#div(0x7fffffff, 64)]]) i32 @__weft_group_id(i32 0)
; KNOWN-NEXT:    [[FIRST:%.+]] = mul nuw nsw i32 [[GROUP]], 64
; KNOWN-NEXT:    [[LOCAL:%.+]] = call range(i32 0, 64) i32 @__weft_local_id(i32 0)
; KNOWN-NEXT:    [[SUM:%.+]] = add nuw nsw i32 [[FIRST]], [[LOCAL]]
; KNOWN-NEXT:    [[ID:%.+]] = zext nneg i32 [[SUM]] to i64
; CHECK-NEXT:    @use(i64 [[ID]])
define ptx_kernel void @global_id() {
  %id = call i64 @_Z13get_global_idj(i32 0)
  call void (...) @use(i64 %id)
  ret void
}

; CHECK-LABEL: @sizes(
; GENERAL:       @use(i64 %{{[0-9]+}}, i64 %{{[0-9]+}}, i64 %{{[0-9]+}}, i64 %{{[0-9]+}}, i32 %{{[0-9]+}})
; KNOWN-NEXT:    @use(i64 64, i64 640, i64 10, i64 0, i32 1)
define ptx_kernel void @sizes() {
  %local = call i64 @_Z14get_local_sizej(i32 0)
  %global = call i64 @_Z15get_global_sizej(i32 0)
  %groups = call i64 @_Z14get_num_groupsj(i32 0)
  %row = call i64 @_Z12get_local_idj(i32 1)
  %dimensions = call i32 @_Z12get_work_dimv()
  call void (...) @use(i64 %local, i64 %global, i64 %groups, i64 %row, i32 %dimensions)
  ret void
}

; CHECK-LABEL: @fourth_dimension(
; CHECK-NEXT:    @use(i64 0, i64 1)
define ptx_kernel void @fourth_dimension() {
  %id = call i64 @_Z13get_global_idj(i32 3)
  %size = call i64 @_Z14get_local_sizej(i32 3)
  call void (...) @use(i64 %id, i64 %size)
  ret void
}

; CHECK-LABEL: @any_dimension(
; KNOWN-NEXT:    [[IS_X:%.+]] = icmp eq i32 %d, 0
; KNOWN-NEXT:    select i1 [[IS_X]], i64 64, i64 1
define ptx_kernel void @any_dimension(i32 %d) {
  %size = call i64 @_Z14get_local_sizej(i32 %d)
  call void (...) @use(i64 %size)
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z14get_local_sizej(i32)
declare i64 @_Z15get_global_sizej(i32)
declare i64 @_Z14get_num_groupsj(i32)
declare i32 @_Z12get_work_dimv()
declare void @use(...)
