"""Arrays in, arrays out. Kernels are serial and release the GIL; the engine supplies the parallelism."""
