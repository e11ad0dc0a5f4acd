func.func @main(%x: tensor<1x8x8x3xf32>, %w: tensor<4x3x3x3xf32>, %m: tensor<1x4x5xf32>) -> tensor<1x64x5xf32> {
  %b = "tosa.const"() <{values = dense<[0.5, 1.0, 1.5, 2.0]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32>
  %1 = tosa.tanh %0 : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
  %s = tosa.const_shape {values = dense<[1, 64, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %1, %s : (tensor<1x8x8x4xf32>, !tosa.shape<3>) -> tensor<1x64x4xf32>
  %3 = tosa.matmul %2, %m, %z, %z : (tensor<1x64x4xf32>, tensor<1x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x5xf32>
  %4 = func.call @twice(%3) : (tensor<1x64x5xf32>) -> tensor<1x64x5xf32>
  return %4 : tensor<1x64x5xf32>
}
func.func private @twice(%x: tensor<1x64x5xf32>) -> tensor<1x64x5xf32> {
  %0 = tosa.add %x, %x : (tensor<1x64x5xf32>, tensor<1x64x5xf32>) -> tensor<1x64x5xf32>
  %1 = tosa.add %x, %x : (tensor<1x64x5xf32>, tensor<1x64x5xf32>) -> tensor<1x64x5xf32>
  %2 = tosa.maximum %0, %1 : (tensor<1x64x5xf32>, tensor<1x64x5xf32>) -> tensor<1x64x5xf32>
  return %2 : tensor<1x64x5xf32>
}
