source "$(dirname "$0")/common.bash"
unset CUDA_VISIBLE_DEVICES WEFT_CUDA_DEVICES

expect 0 with_gpus 86,35,50 weft info
says '^Device 0: .*sm_86.*GPU, the default'
says 'Target +sm_50, with a driver for CUDA 12\.9'
says '^Device 2: .*\(CPU\)'
says '^GPU 1 is left out'
says 'Reason +The card is too old'

expect 0 with_gpus 90 WEFT_DEVICE=cpu weft info
says '^Device 1: .*\(CPU\)'
says 'WEFT_DEVICE=cpu'
omits 'Reason'

expect 0 with_gpus none WEFT_CPU_THREADS=-1 weft info
omits 'Compute units +4096'

# explains REASON [VARIABLE=VALUE...]
explains() {
    expect 0 with_gpus 90 "${@:2}" weft info
    says '^Device 0: .*CPU, the default'
    says "Reason +$1"
    says 'Cure +[A-Z]'
}
explains 'WEFT_CUDA_DEVICES turns' WEFT_CUDA_DEVICES=none
explains 'WEFT_CUDA_DEVICES lists an ordinal' WEFT_CUDA_DEVICES=7
explains 'CUDA_VISIBLE_DEVICES' CUDA_DOUBLE_GPUS=none CUDA_VISIBLE_DEVICES=
explains '.*stub' CUDA_DOUBLE_INIT_ERROR=34
explains '.*different versions' CUDA_DOUBLE_INIT_ERROR=803
explains '[A-Za-z/]' CUDA_DOUBLE_INIT_ERROR=999 # the cause depends on this machine
says 'Detail +cuInit: .*999'

mkdir old
clang-22 -shared -x c /dev/null -o old/libcuda.so.1
explains "NVIDIA's driver is too old" LD_LIBRARY_PATH="$PWD/old"

if ! /sbin/ldconfig -p | grep 'libcuda\.so\.1' >/dev/null; then
    explains '(.*not installed|.*module is loaded)' LD_LIBRARY_PATH=
fi
