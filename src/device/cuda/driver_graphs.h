// The part of cuda/driver.h for graphs.
#pragma once

typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;

typedef struct {
    struct CUfunc_st *function;
    unsigned grid[3], block[3], shared;
    void **parameters, **extra;
} CUDA_KERNEL_NODE_PARAMS;

typedef struct {
    char *to;
    size_t pitch;
    unsigned value, unit;
    size_t width, height; // in units and rows
} CUDA_MEMSET_NODE_PARAMS;

enum { CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1 };
enum { CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1 };

typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} CUgraphEdgeData;

// A driver may lack any of these. Those without a suffix keep the structures of CUDA 11.
// clang-format off
#define CUDA_GRAPH_FUNCTIONS(F) \
    F(cuGraphCreate, , CUgraph *graph, unsigned flags) \
    F(cuGraphDestroy, , CUgraph graph) \
    F(cuGraphAddEmptyNode, , CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count) \
    F(cuGraphAddKernelNode, , CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, \
      const CUDA_KERNEL_NODE_PARAMS *kernel) \
    F(cuGraphAddMemcpyNode, , CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, \
      const CUDA_MEMCPY3D *copy, CUcontext context) \
    F(cuGraphAddMemsetNode, , CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, \
      const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context) \
    F(cuGraphAddDependencies, _v2, CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, \
      const CUgraphEdgeData *edges, size_t count) \
    F(cuGraphInstantiateWithFlags, , CUgraphExec *executable, CUgraph graph, unsigned long long flags) \
    F(cuGraphExecKernelNodeSetParams, , CUgraphExec executable, CUgraphNode node, \
      const CUDA_KERNEL_NODE_PARAMS *kernel) \
    F(cuGraphLaunch, , CUgraphExec executable, CUstream stream) \
    F(cuGraphExecDestroy, , CUgraphExec executable)
// clang-format on
