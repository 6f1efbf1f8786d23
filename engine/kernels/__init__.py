"""What kernels are made with: Numba's options and cache, intrinsics, and shared formulas."""
