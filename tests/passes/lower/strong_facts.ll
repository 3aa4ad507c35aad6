; Known integers become constants, and global pointers get the known alignment unless they state a larger one.
; RUN: run_pass --local-size=64 --aligned --integers=255,,7 %s apply_strong_facts | FileCheck %s
; RUN: run_pass %s apply_strong_facts | FileCheck %s --check-prefix=GENERAL

; CHECK:        @kernel(ptr addrspace(1) align 16 %p, ptr addrspace(1) align 64 %wide, ptr addrspace(3) align 4 %l,
; CHECK-NEXT:     call void @use(i8 -1, float %real, i32 %unknown, i64 7)
; GENERAL:      @kernel(ptr addrspace(1) align 4 %p,
; GENERAL-NEXT:   call void @use(i8 %byte, float %real, i32 %unknown, i64 %long)
define ptx_kernel void @kernel(ptr addrspace(1) align 4 %p, ptr addrspace(1) align 64 %wide,
                               ptr addrspace(3) align 4 %l, i8 %byte, float %real, i32 %unknown, i64 %long) {
  call void @use(i8 %byte, float %real, i32 %unknown, i64 %long)
  ret void
}

declare void @use(i8, float, i32, i64)
