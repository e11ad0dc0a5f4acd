"""Real architectures, narrow and with random weights, and the ways torch makes graphs of them.

A model function returns `(model, example inputs)`, and a graph function takes that pair:
`exported(*llama(12))`. torch and transformers are imported on use, and nothing is downloaded.
"""

WIDTH = 64
VOCABULARY = 128
_SIZES = {"hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "num_attention_heads": 4}
_DECODER = {**_SIZES, "num_key_value_heads": 2, "vocab_size": VOCABULARY, "use_cache": False}


def llama(layers=12):
    return _transformer("Llama", "ForCausalLM", _text(), num_hidden_layers=layers, **_DECODER)


def moe(layers=4):
    """Mixtral, with batched experts: the default loop over them depends on the data."""
    settings = {"num_local_experts": 4, "experts_implementation": "batched_mm", **_DECODER}
    return _transformer("Mixtral", "ForCausalLM", _text(), num_hidden_layers=layers, **settings)


def t5(layers=6):
    inputs = {**_text(), "decoder_input_ids": _text(length=6)["input_ids"]}
    sizes = {"d_model": WIDTH, "d_ff": 2 * WIDTH, "d_kv": WIDTH // 4, "num_heads": 4}
    settings = {"num_layers": layers, "vocab_size": VOCABULARY, "use_cache": False, **sizes}
    return _transformer("T5", "ForConditionalGeneration", inputs, **settings)


def vit(layers=12):
    import torch

    inputs = {"pixel_values": torch.randn(2, 3, 32, 32)}
    settings = {"num_hidden_layers": layers, "image_size": 32, "patch_size": 8, **_SIZES}
    return _transformer("ViT", "ForImageClassification", inputs, **settings)


def resnet(depth=18):
    """ResNet-18 or ResNet-50, with torchvision's module names."""
    import torch
    from torch import nn

    def conv(before, after, kernel, stride=1):
        return nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)

    class Block(nn.Module):
        def __init__(self, before, width, stride):
            super().__init__()
            if depth == 18:
                self.steps = [(before, width, 3, stride), (width, width, 3)]
            else:
                self.steps = [(before, width, 1), (width, width, 3, stride), (width, 4 * width, 1)]
            for number, step in enumerate(self.steps, 1):
                self.add_module(f"conv{number}", conv(*step))
                self.add_module(f"bn{number}", nn.BatchNorm2d(step[1]))
            self.relu = nn.ReLU(inplace=True)
            self.after = after = self.steps[-1][1]
            shortcut = nn.Sequential(conv(before, after, 1, stride), nn.BatchNorm2d(after))
            self.downsample = shortcut if (stride, before) != (1, after) else None

        def forward(self, x):
            y = self.bn1(self.conv1(x))
            y = self.bn2(self.conv2(self.relu(y)))
            if len(self.steps) == 3:
                y = self.bn3(self.conv3(self.relu(y)))
            return self.relu(y + (x if self.downsample is None else self.downsample(x)))

    class ResNet(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.bn1 = conv(3, WIDTH, 7, 2), nn.BatchNorm2d(WIDTH)
            self.relu, self.maxpool = nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
            channels = WIDTH
            for stage, count in enumerate({18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}[depth]):
                blocks = nn.Sequential()
                for index in range(count):
                    blocks.append(Block(channels, WIDTH << stage, 2 if stage and not index else 1))
                    channels = blocks[-1].after
                self.add_module(f"layer{stage + 1}", blocks)
            self.avgpool, self.fc = nn.AdaptiveAvgPool2d(1), nn.Linear(channels, 10)

        def forward(self, x):
            x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
            x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
            return self.fc(torch.flatten(self.avgpool(x), 1))

    return ResNet().eval(), {"x": torch.randn(2, 3, 64, 64)}


def branching():
    """A small model with a `torch.cond`."""
    import torch

    class Branching(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.stem, self.head = torch.nn.Linear(8, WIDTH), torch.nn.Linear(WIDTH, WIDTH)

        def forward(self, x):
            x = self.stem(x)
            return torch.cond(x.sum() > 0, lambda x: self.head(x).relu(), lambda x: 1 - x, (x,))

    return Branching().eval(), {"x": torch.randn(2, 8)}


def exported(model, inputs):
    import torch

    return torch.export.export(model, (), inputs)


def decomposed(model, inputs):
    return exported(model, inputs).run_decompositions()


def compiled(model, inputs):
    """The graph that a `torch.compile` backend receives."""
    graphs = []

    def backend(graph_module, example_inputs):
        graphs.append(graph_module)
        return graph_module.forward

    _compile(model, inputs, backend)
    return graphs[0]


def backward(model, inputs):
    """The backward graph that AOTAutograd hands to a compiler."""
    from functorch.compile import make_boxed_func
    from torch._dynamo.backends.common import aot_autograd

    graphs = []

    def keep(graph_module, example_inputs):
        graphs.append(graph_module)
        return make_boxed_func(graph_module.forward)

    result = _compile(model, inputs, aot_autograd(fw_compiler=keep, bw_compiler=keep))
    getattr(result, "logits", result).sum().backward()
    return graphs[1]


def traced(model, inputs):
    """`symbolic_trace`, with shapes from ShapeProp. It cannot trace the transformers models."""
    import torch
    from torch.fx.passes.shape_prop import ShapeProp

    graph_module = torch.fx.symbolic_trace(model)
    ShapeProp(graph_module).propagate(*inputs.values())
    return graph_module


def _compile(model, inputs, backend):
    import torch

    torch.compiler.reset()  # or a second model of the same class is given dynamic shapes
    return torch.compile(model, backend=backend, fullgraph=True)(**inputs)


def _text(length=8):
    import torch

    tokens = torch.randint(VOCABULARY, (2, length))
    return {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}


def _transformer(family, head, inputs, **settings):
    import transformers

    config = getattr(transformers, family + "Config")(attn_implementation="eager", **settings)
    return getattr(transformers, family + head)(config).eval(), inputs
