source "$(dirname "$0")/common.bash"

# As Windows saves it, in a folder whose name needs quoting.
folder='my "kernels" \ é'
mkdir "$folder"
printf '#define AT get_global_id(0)\r\n' >"$folder/at.h"
printf '%s\r\n' $'\xEF\xBB\xBF#include "at.h"' \
    '__attribute__((noinline)) int times(int x) { return x * (FACTOR); }' \
    'kernel void triple(global int *p) { p[AT] = times(p[AT]); }' \
    'kernel void pick(global int *p, global int *q) { p[AT] = times(q[p[AT]]); }' >"$folder/two.cl"
compile() { weft compile "$folder/two.cl" -D 'FACTOR=1 + 2' "$@"; }

# ---- Binaries: the code in one serves its own target, and the bitcode any other ----

expect 0 compile --local-size 50
expect 0 env WEFT_LOG=info weft run -d cpu "$client" run two.bin
says '^9 2249991$'
says 'loaded triple.*50x1x1'
omits 'generated'
expect 0 compile --target x86-64 -o old.bin
expect 0 weft run -d cpu "$client" run old.bin
says '^9 2249991$'
expect 0 compile --target sm_86 --cuda 12.9 -o gpu.bin
expect 0 with_gpus 86 WEFT_LOG=info "$client" load gpu.bin
says 'loaded triple'
expect 0 with_gpus 50 WEFT_LOG=info "$client" load gpu.bin
says 'generated triple'
if [[ $(weft info) == *'(GPU, the default)'* ]]; then
    expect 0 compile --target gpu -o present.bin
    expect 0 env WEFT_LOG=info "$client" run present.bin
    says '^9 2249991$'
    says 'loaded triple'
fi

# ---- Text: one module that an assembler takes ----

expect 0 compile --target sm_120 -o two.ptx
expect 0 "$CUDA_DOUBLE_PTXAS" -v -arch sm_120 two.ptx -o two.cubin
says "entry function 'triple'"
says "entry function 'pick'"
expect 0 weft compile - --target sm_90 --emit ptx <<<'kernel void a(global uint *p, double x) { *p = as_ulong(x + 1); }'
says 'st.global.b32.*%cut0'
ptx() { weft compile - --emit ptx --target "$1" <<<"kernel void a(global const int *restrict in, global int *out) { $2 }"; }
expect 0 ptx sm_90 '*out = *in;'
says 'ld.global.nc'
for wait in '*out = *(volatile global int *)in;' 'mem_fence(CLK_GLOBAL_MEM_FENCE);' 'while (!atomic_or(out, 0));'; do
    expect 0 ptx sm_90 "$wait out[1] = in[1];"
    omits 'ld.global.nc'
done
expect 0 ptx sm_100 'float2 x = as_float2(vload2(0, in)), y = x * x; vstore2(as_int2(y + x), 0, out);'
says 'mul.rn.f32'
omits 'f32x2'
expect 0 ptx sm_90 '*out = as_int(as_short2(*in) + (short2)(3, 5));'
says 'add.s16 '
omits 'add.s16x2'
expect 0 ptx sm_90 '*out = sub_group_any(in[get_global_id(0)] < 0);'
says 'vote.sync.ballot.b32.*%vote'
expect 0 weft compile - --target sm_90 --emit ptx <<<'struct s { long4 a[3]; };
    kernel void a(struct s s, global long4 *out, int i) { *out = s.a[i]; }'
says 'param .align 16 .b8 a_param_0\[96\]'
expect 0 with_gpus 61 weft compile - --emit ptx --kernel b --local-size 8,4 <<<'kernel void a() {} kernel void b() {}'
says '^\.target sm_61$'
says '^\.reqntid 8, 4, 1$'
omits 'entry a'
expect 0 compile --target x86-64-v4 --options -weft-cpu-width=16 -o two.s
expect 0 clang-22 -c two.s
expect 0 grep -c zmm two.s

spirv-as --target-env spv1.0 -o empty.spv - <<'END'
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "from_spirv"
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%start = OpLabel
OpReturn
OpFunctionEnd
END
expect 0 weft compile empty.spv --target sm_50 --emit ir
says '^define ptx_kernel void @from_spirv'

rm two.bin
expect 0 compile --remarks --target x86-64-v3 --options -weft-cpu-width=8
says "/two.cl:4:[0-9]+: remark: kernel 'pick': gather"
[[ ! -e two.bin ]] || fail "remarks alone wrote a binary"

# ---- Refusals, which leave the output as it was ----

echo kept >kept
printf 'void absent(void);\nkernel void a() { absent(); }\n' >undefined.cl
head -c 30 empty.spv >cut.spv

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
    expect "$1" weft compile -o kept "${@:3}"
    says "$2"
    [[ $(<kept) == kept ]] || fail "the output changed"
}
refuses 1 "é/two.cl:2:[0-9]+: error: .*'FACTOR'" "$folder/two.cl"
refuses 1 "^undefined.cl:2:19: error: undefined function 'absent'" undefined.cl
refuses 1 "unknown option '-fast'" undefined.cl --options -fast
refuses 1 "no kernel 'other'" empty.spv --kernel other
refuses 1 'SPIR-V' cut.spv
printf 'struct s { char a[1UL << 33]; };\nchar f(struct s x) { return x.a[1]; }\n' >huge.cl
refuses 1 "^error: invalid IR: huge 'byval'" huge.cl
refuses 1 'cannot open absent.cl' absent.cl
refuses 1 'Is a directory' .
refuses 1 'longer than the limit of 64 MiB' /dev/zero
refuses 2 'would overwrite' ./kept
refuses 2 "no target 'sm_35'.*sm_50" empty.spv --target sm_35
refuses 2 'sm_120 needs CUDA 12.8' empty.spv --target sm_120 --cuda 12.4
refuses 2 'PTX is for a GPU' empty.spv --target cpu --emit ptx
refuses 2 'not a local size' empty.spv --local-size 8,0
