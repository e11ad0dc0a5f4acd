func.func private @log(f32)
func.func @main(%a: memref<?x8xf32>, %n: index, %t: tensor<?x8xf32>) -> (f32, i32, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1 : i32
  %true = arith.constant true
  %sum:2 = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero, %k = %one) -> (f32, i32) {
    %v = memref.load %a[%i, %c0] : memref<?x8xf32>
    %p = arith.cmpf ogt, %v, %zero : f32
    %w = scf.if %p -> f32 {
      %e = math.exp %v : f32
      scf.yield %e : f32
    } else {
      func.call @log(%v) : (f32) -> ()
      scf.yield %zero : f32
    }
    %s = arith.addf %acc, %w fastmath<fast> : f32
    memref.store %s, %a[%i, %c1] : memref<?x8xf32>
    scf.yield %s, %k : f32, i32
  }
  %r = scf.while (%x = %sum#1) : (i32) -> i32 {
    %go = arith.cmpi slt, %x, %one : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%y: i32):
    %z = arith.addi %y, %one : i32
    scf.yield %z : i32
  }
  %f = arith.sitofp %r : i32 to f32
  %g = arith.select %true, %f, %sum#0 : f32
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    memref.store %g, %a[%i, %j] : memref<?x8xf32>
    scf.reduce
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %a[0, %i + 1] : memref<?x8xf32>
    affine.store %v, %a[%i, 0] : memref<?x8xf32>
  }
  %d = tensor.dim %t, %c0 : tensor<?x8xf32>
  %e = tensor.empty(%d) : tensor<?xf32>
  %h2 = linalg.reduce ins(%t : tensor<?x8xf32>) outs(%e : tensor<?xf32>) dimensions = [1] (%p: f32, %q: f32) {
    %m = arith.mulf %p, %p : f32
    %o = arith.addf %m, %q : f32
    linalg.yield %o : f32
  }
  %sl = tensor.extract_slice %h2[0] [%d] [1] : tensor<?xf32> to tensor<?xf32>
  %el = tensor.extract %sl[%c0] : tensor<?xf32>
  %in = tensor.insert %el into %sl[%c1] : tensor<?xf32>
  %u = scf.forall (%i) in (4) shared_outs(%o = %in) -> (tensor<?xf32>) {
    %s = tensor.extract_slice %o[%i] [1] [1] : tensor<?xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %el, %r, %u : f32, i32, tensor<?xf32>
}
