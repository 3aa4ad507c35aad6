; Images and samplers become plain values. An access is inlined only once its format and sampler are both known.
; RUN: run_pass %s lower_images | FileCheck %s --check-prefixes=CHECK,GENERAL
; RUN: run_pass --images=0xb5de,0x12 %s lower_images | FileCheck %s --check-prefixes=CHECK,KNOWN
; RUN: run_pass --images=0xb5de,0x12 %s lower_kernel | FileCheck %s --check-prefix=INLINED \
; RUN:   --implicit-check-not=@builtin.__image_
; RUN: run_pass --images=0xb5de %s lower_kernel | FileCheck %s --check-prefix=CALLED
; RUN: run_pass --images=0,0x12 %s lower_kernel | FileCheck %s --check-prefix=CALLED

; The state has the format in its low half, and the two dimensions from bit 24 on.
; CHECK:   define {{.*}}({ ptr addrspace(1), i32, i32, i16, i16, i16, i16 } [[IMAGE:%[a-z0-9.]+]], i32 [[SAMPLER:%[a-z0-9.]+]],
; GENERAL:   [[FORMAT:%.+]] = extractvalue {{.*}} [[IMAGE]], 6
; GENERAL:   [[WIDE:%.+]] = zext i16 [[FORMAT]] to i32
; GENERAL:   [[STATE:%.+]] = or i32 [[WIDE]], [[#0x2000000]]
; GENERAL:   store i32 [[STATE]],
; GENERAL:   [[CODE:%.+]] = inttoptr i32 [[SAMPLER]] to ptr addrspace(4)
; GENERAL:   %given = call {{.*}}, ptr addrspace(4) [[CODE]],
; KNOWN:     store i32 [[#0x200b5de]],
; KNOWN:     %given = call {{.*}}, ptr addrspace(4) inttoptr (i32 18 to ptr addrspace(4)),
; CHECK:     %fixed = call {{.*}}, ptr addrspace(4) inttoptr (i32 20 to ptr addrspace(4)),
; CHECK-NOT: __translate_sampler_initializer

; INLINED: load <4 x {{i32|float}}>, ptr addrspace(1)
; CALLED:  call {{.*}} @builtin.__image_
define ptx_kernel void @kernel(ptr addrspace(1) %picture, ptr addrspace(4) %sampler, ptr addrspace(1) %out,
                               <2 x i32> %at)
    !kernel_arg_access_qual !{!"read_only", !"none", !"none", !"none"}
    !kernel_arg_base_type !{!"image2d_t", !"sampler_t", !"float4*", !"int2"} {
  %given = call <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(ptr addrspace(1) %picture, ptr addrspace(4) %sampler, <2 x i32> %at)
  %constant = call ptr addrspace(4) @__translate_sampler_initializer(i32 20)
  %fixed = call <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(ptr addrspace(1) %picture, ptr addrspace(4) %constant, <2 x i32> %at)
  %sum = fadd <4 x float> %given, %fixed
  store <4 x float> %sum, ptr addrspace(1) %out
  ret void
}

declare ptr addrspace(4) @__translate_sampler_initializer(i32)
declare <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(ptr addrspace(1), ptr addrspace(4), <2 x i32>)
