"""Which fields of TVM's operator attributes hold a number itself, not the index of a node.

The two look alike in save_json. Each entry is a class without its `Attrs`, then those fields; its
other integers are indexes. The lists come from the reflection data of TVM 0.19 and 0.27. Relay's
also name floats and booleans, since it writes those as `1` too.
"""

from __future__ import annotations

_RELAY = """
AdaptivePool2D AdaptivePool3D AffineGrid AllClassNonMaximumSuppression Arange
ArgReduce:exclude,keepdims,select_last_index Argsort:axis,is_ascend AutoSchedulerLayoutTransform
AvgPool1D:ceil_mode,count_include_pad AvgPool2D:ceil_mode,count_include_pad
AvgPool3D:ceil_mode,count_include_pad BatchMatmul:transpose_a,transpose_b
BatchNorm:axis,center,epsilon,scale BatchToSpaceND BiasAdd:axis
BinaryConv2D:activation_bits,unipolar,weight_bits BinaryDense:data_bits,unipolar,weight_bits
BitPack:bit_axis,bits,pack_axis Broadcast:lhs_axis,rhs_axis Cast CastHint Clip:a_max,a_min Compiler
Concatenate:axis Conv1D:groups Conv1DTranspose:groups Conv2D:groups Conv2DTranspose:groups
Conv2DWinograd:groups,tile_size Conv2DWinogradNNPACKWeightTransform:convolution_algorithm
Conv3D:groups Conv3DTranspose:groups Conv3DWinograd:groups,tile_size
ConvWinogradWeightTransform:tile_size
Correlation:is_multiply,kernel_size,max_displacement,stride1,stride2
CropAndResize:extrapolation_value Debug DeformableConv2D:deformable_groups,groups Dense DensePack
Dequantize:axis DeviceCopy Dilate:dilation_value Dilation2D Dropout:rate DynExpandDims:num_newaxis
Einsum ExpandDims:axis,num_newaxis FIFOBuffer:axis FixedPointMultiply:multiplier,shift Gather
GatherND GetValidCounts:id_index,score_index GlobalPool2D GridSample:align_corners
GroupNorm:axis,center,epsilon,num_groups,scale InitOp InstanceNorm:axis,center,epsilon,scale
L2Normalize:eps LRN:alpha,axis,beta,bias,size LayerNorm:axis,center,epsilon,scale LayoutTransform
LeakyRelu:alpha Matmul:transpose_a,transpose_b
MatrixSetDiag:k1,k2,sub_diag_right_align,super_diag_right_align MaxPool1D:ceil_mode
MaxPool2D:ceil_mode MaxPool3D:ceil_mode Meshgrid MetaScheduleLayoutTransform MirrorPad
MultiBoxPrior:clip MultiBoxTransformLoc:clip,keep_background,threshold NLLLoss:ignore_index
NdarraySize
NonMaximumSuppression:coord_start,force_suppress,id_index,invalid_to_bottom
NonMaximumSuppression:return_indices,score_index,top_k
OnDevice:constrain_body,constrain_result OneHot:axis,depth PRelu:axis Pad
Proposal:feature_stride,iou_loss,rpn_min_size,rpn_post_nms_top_n,rpn_pre_nms_top_n,threshold
Quantize:axis ROIAlign:sample_ratio,spatial_scale ROIPool:spatial_scale Reduce:exclude,keepdims
Repeat Requantize:axis Reshape:allowzero ReshapeLike:lhs_begin,rhs_begin
Resize1D:cubic_alpha,cubic_exclude,extrapolation_value
Resize2D:cubic_alpha,cubic_exclude,extrapolation_value
Resize3D:cubic_alpha,cubic_exclude,extrapolation_value Reverse ReverseSequence Scanop
ScatterElements ScatterND SearchSorted:right SequenceMask:axis,mask_value ShapeFunc ShapeOf
SimulatedQuantize:axis SliceLike SlidingWindow:axis Softmax:axis SpaceToBatchND:pad_value
SparseConv2D SparseDense:sparse_lhs SparseToDense Split:axis Squeeze Stack
Stft:hop_length,n_fft,normalized,onesided,win_length StridedSlice SubPixel:block_size Take
ThreefryGenerate Tile Topk:axis,is_ascend Transpose Trilu:upper TupleGetItem:index Uniform
Unique:return_counts,sorted UpSampling:align_corners,scale_h,scale_w
UpSampling3D:scale_d,scale_h,scale_w Variance:exclude,keepdims,unbiased WithFuncId:fid YoloReorg
"""

_RELAX = """
AdaptivePool1D AdaptivePool2D AdaptivePool3D AffineGrid AllClassNonMaximumSuppression
AllGather:num_workers AllReduce ArgmaxArgmin Argsort:axis Astype Attention BatchNorm:axis Bucketize
CallInplacePacked CallTIRInplace CallTIRWithGrad Concat Conv1D:groups Conv1DTranspose:groups
Conv2D:groups Conv2DTranspose:groups Conv3D:groups Conv3DTranspose:groups Distribution Dropout
Einsum ExpandDims Flip:axis GatherElements:axis GatherND:batch_dims
GetValidCounts:id_index,score_index GridSample GroupNorm:channel_axis,num_groups
HintOnDevice:device_type,index IndexPut Init InstanceNorm:channel_axis LayerNorm LayoutTransform
LeakyRelu Matmul Meshgrid MultiboxTransformLoc MultinomialFromUniform NLLLoss:ignore_index
NonMaximumSuppression:coord_start,id_index,max_output_size,score_index,top_k OneHot:axis,depth
PRelu:axis Pad PermuteDims PixelShuffle:upscale_factor Pool1D Pool2D Pool3D Quantize:axis RMSNorm
ROIAlign:sample_ratio ROIPool Repeat:repeats Resize2D:cubic_exclude Resize3D:cubic_exclude
ReverseSequence:batch_axis,seq_axis Scanop ScatterCollective:axis,num_workers ScatterElements:axis
ScatterND SliceScatter:axis Softmax:axis Softplus Sort:axis Split:axis Squeeze Stack Statistical
StridedSlice Take Tile ToVDevice TopK:axis,k Trilu:k WrapParam
"""


def _parse(table: str) -> dict[str, list[str]]:
    literals: dict[str, list[str]] = {}
    for entry in table.split():
        name, _, fields = entry.partition(":")
        literals.setdefault(name, []).extend(filter(None, fields.split(",")))
    return literals


RELAY_LITERALS = _parse(_RELAY)
RELAX_LITERALS = _parse(_RELAX)
