// What every file of the library may assume.
//
// A file is compiled once for each type that CMakeLists.txt gives it, and for each device. For float3 these are set:
//
//     T=float  T_IS_float  V=float3  LANES=3  ON_GPU=0 or 1
//
// Every external function is stored, and overloadable. The library may call only what it stores and the work-item
// functions.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define BUILTIN __attribute__((overloadable))
#define RARELY(condition) __builtin_expect(condition, 0)

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
