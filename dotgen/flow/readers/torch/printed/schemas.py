"""The names of the positional arguments of ATen's usual operators, which printed text leaves out.

Labels and FLOPs go by these names. Any other operator's arguments are `arg0`, `arg1` and so on.
"""

from __future__ import annotations

# Operators, with their overload unless it is `default`, and then the arguments that they share.
_TABLE = """
convolution: input weight bias stride padding dilation transposed output_padding groups;
convolution_backward: grad_output input weight bias_sizes stride padding dilation transposed
    output_padding groups output_mask;
_convolution: input weight bias stride padding dilation transposed output_padding groups benchmark
    deterministic cudnn_enabled allow_tf32;
conv1d conv2d conv3d: input weight bias stride padding dilation groups;
conv_transpose1d conv_transpose2d.input conv_transpose3d.input: input weight bias stride padding
    output_padding groups dilation;
linear: input weight bias;
einsum: equation tensors;
embedding: weight indices padding_idx scale_grad_by_freq sparse;
scaled_dot_product_attention: query key value attn_mask dropout_p is_causal;
_scaled_dot_product_flash_attention_for_cpu: query key value dropout_p is_causal;
_scaled_dot_product_flash_attention: query key value dropout_p is_causal return_debug_mask;
_scaled_dot_product_efficient_attention: query key value attn_bias compute_log_sumexp dropout_p
    is_causal;
batch_norm: input weight bias running_mean running_var training momentum eps cudnn_enabled;
_native_batch_norm_legit_no_training: input weight bias running_mean running_var momentum eps;
_native_batch_norm_legit_functional: input weight bias running_mean running_var training momentum
    eps;
layer_norm: input normalized_shape weight bias eps cudnn_enable;
native_layer_norm: input normalized_shape weight bias eps;
group_norm: input num_groups weight bias eps cudnn_enabled;
rms_norm: input normalized_shape weight eps;
max_pool2d max_pool2d_with_indices: self kernel_size stride padding dilation ceil_mode;
avg_pool2d: self kernel_size stride padding ceil_mode count_include_pad divisor_override;
adaptive_avg_pool2d: self output_size;
dropout native_dropout: input p train;
add.Tensor sub.Tensor mul.Tensor div.Tensor mul.Scalar div.Scalar eq.Scalar ne.Scalar lt.Scalar
    le.Scalar gt.Scalar ge.Scalar: self other;
add.Scalar: self other alpha;
pow.Tensor_Scalar: self exponent;
view expand _unsafe_view: self size;
reshape: self shape;
permute: self dims;
transpose.int: self dim0 dim1;
unsqueeze squeeze.dim squeeze.dims cumsum unbind.int var_mean.correction sym_size.int: self dim;
softmax.int log_softmax.int: self dim dtype;
_softmax _log_softmax: self dim half_to_float;
mean.dim sum.dim_IntList amax amin any.dim argmax: self dim keepdim;
cat stack: tensors dim;
slice.Tensor: self dim start end step;
select.int gather index_select: self dim index;
split.Tensor: self split_size dim;
split_with_sizes: self split_sizes dim;
chunk: self chunks dim;
flatten.using_ints: self start_dim end_dim;
index.Tensor: self indices;
where.self: condition self other;
masked_fill.Scalar: self mask value;
clamp: self min max;
full: size fill_value;
zeros ones empty.memory_format rand randn: size;
arange: end;
arange.start: start end;
arange.start_step: start end step;
linspace: start end steps;
scalar_tensor: s;
eye: n;
to.dtype: self dtype non_blocking copy memory_format;
topk: self k dim largest sorted;
constant_pad_nd: self pad value;
repeat: self repeats;
_assert_scalar: self assert_msg;
_assert_tensor_metadata: a size stride dtype;
addmm: self mat1 mat2;
"""
ARGUMENTS = {
    f"aten.{name}" + ("" if "." in name else ".default"): arguments.split()
    for names, _, arguments in (row.partition(":") for row in _TABLE.split(";"))
    for name in names.split()
}
