compile_for(group/barrier.cl void)
