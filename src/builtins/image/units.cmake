compile_for(image/pixel.cl void)
compile_for(image/sample.cl void)
