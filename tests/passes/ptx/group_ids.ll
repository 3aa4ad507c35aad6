; With the global size known, a test of the id against the size of the problem goes, unless some work-item fails it.
; RUN: run_pass --local-size=64 --zero-offset --global-size=640 --integers=640 %s lower_kernel generate \
; RUN:   | FileCheck %s --check-prefixes=CHECK,DROPPED
; RUN: run_pass --local-size=64 --zero-offset --global-size=640 --integers=639 %s lower_kernel generate \
; RUN:   | FileCheck %s --check-prefixes=CHECK,KEPT
; RUN: run_pass --local-size=64 --zero-offset --integers=640 %s lower_kernel generate \
; RUN:   | FileCheck %s --check-prefixes=CHECK,KEPT

; CHECK:       define ptx_kernel void @fill(
; DROPPED-NOT:   br
; KEPT:          br i1
; CHECK:         store i32 1,
define ptx_kernel void @fill(ptr addrspace(1) %p, i64 %count) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %is_inside = icmp ult i64 %id, %count
  br i1 %is_inside, label %inside, label %end
inside:
  %element = getelementptr i32, ptr addrspace(1) %p, i64 %id
  store i32 1, ptr addrspace(1) %element
  br label %end
end:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
