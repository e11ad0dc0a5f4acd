"""Write the samples of this folder. It needs JAX and Flax, and `mlir-opt` on PATH."""

import gzip
import re
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
from flax import linen as nn

HERE = Path(__file__).parent
PASSES = "func.func(cse,tosa-to-linalg-named,tosa-to-linalg),symbol-dce,linalg-fuse-elementwise-ops"
LOGS = {
    "after": ["--mlir-print-ir-after-all", "--mlir-timing"],
    "before": ["--mlir-print-ir-before-all"],
    "both": ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all", "--mlir-print-debuginfo"],
    "module": ["--mlir-print-ir-after-all", "--mlir-print-ir-module-scope"],
}


class Mlp(nn.Module):
    @nn.compact
    def __call__(self, x):
        hidden = nn.gelu(nn.Dense(4 * x.shape[-1], name="up")(x))
        return nn.Dense(x.shape[-1], name="down")(hidden)


class Layer(nn.Module):
    @nn.compact
    def __call__(self, x, mask):
        x += nn.MultiHeadAttention(4, name="attn")(nn.LayerNorm(name="ln_1")(x), mask=mask)
        return x + Mlp(name="mlp")(nn.LayerNorm(name="ln_2")(x))


class Transformer(nn.Module):
    layers: int = 3

    @nn.compact
    def __call__(self, tokens):
        x, mask = nn.Embed(100, 32, name="embed")(tokens), nn.make_causal_mask(tokens)
        for index in range(self.layers):
            x = Layer(name=f"layer_{index}")(x, mask)
        return nn.Dense(100, name="head")(nn.LayerNorm(name="ln_f")(x))


class Cnn(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.max_pool(nn.relu(nn.Conv(8, (3, 3), name="stem")(x)), (2, 2), (2, 2))
        for _ in range(2):
            x = x + nn.relu(nn.Conv(8, (3, 3), feature_group_count=2)(x))
        return nn.Dense(10, name="head")(x.mean((1, 2)))


def transformer(layers=3):
    model, tokens = Transformer(layers), jnp.zeros((2, 16), "int32")
    return jax.jit(model.apply).lower(jax.eval_shape(model.init, jax.random.key(0), tokens), tokens)


def cnn():
    """Its weights are constants."""
    model, x = Cnn(), jnp.zeros((1, 16, 16, 3))
    variables = model.init(jax.random.key(0), x)
    return jax.jit(lambda image: model.apply(variables, image)).lower(x)


def scan():
    def run(w, xs, choice):
        def step(state, x):
            state = jnp.tanh(state @ w + x)
            return state, state.argmax()

        state, best = jax.lax.scan(step, jnp.zeros(8), xs)
        return jax.lax.switch(choice, [jnp.sin, jnp.sort, lambda s: s @ w], state), best

    return jax.jit(run).lower(jnp.zeros((8, 8)), jnp.zeros((5, 8)), 1)


def gradient():
    model, x = Cnn(), jnp.zeros((2, 16, 16, 3))
    variables = jax.eval_shape(model.init, jax.random.key(0), x)

    def loss(variables, x):
        return -nn.log_softmax(model.apply(variables, x))[:, 0].mean()

    return jax.jit(jax.grad(loss)).lower(variables, x)


def text_of(lowered, generic=False):
    module = lowered.compiler_ir().operation
    return module.get_asm(enable_debug_info=True, print_generic_op_form=generic)


def mlir_opt(name, *flags):
    done = subprocess.run(["mlir-opt", name, *flags], cwd=HERE, capture_output=True, check=True)
    return done.stdout.decode(), done.stderr.decode()


def save(name, text):
    """Write a sample without the paths in its locations."""
    data = re.sub(r'"[^"\n]*/([^"/\n]+\.py)"', r'"\1"', text).encode()
    (HERE / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


if __name__ == "__main__":
    for model in (transformer, cnn, scan, gradient):
        save(f"{model.__name__}.mlir.gz", text_of(model()))
        save(f"{model.__name__}.generic.mlir.gz", text_of(model(), generic=True))
    save("scf.generic.mlir.gz", mlir_opt("scf.mlir", "--mlir-print-op-generic")[0])
    save("scf.printed.mlir.gz", mlir_opt("scf.mlir", "--mlir-print-debuginfo")[0])
    lower = [f"--pass-pipeline=builtin.module({PASSES})", "--mlir-disable-threading"]
    save("linalg.mlir.gz", mlir_opt("tosa.mlir", *lower)[0])
    save("linalg.generic.mlir.gz", mlir_opt("tosa.mlir", *lower, "--mlir-print-op-generic")[0])
    for name, flags in LOGS.items():
        save(f"{name}.log.gz", mlir_opt("tosa.mlir", *lower, *flags)[1])
