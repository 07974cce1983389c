"""Neural tangent kernels and the predictors built on them."""
